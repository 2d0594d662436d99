-- How many rows of a table have a value in one column.
SELECT COUNT({{ column }}) AS row_count FROM {{ relation }} AS cdm_table

-- How many rows a table has.
SELECT COUNT(*) AS row_count FROM {{ relation }}

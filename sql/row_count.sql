-- How many rows a table has, which decides how many slices its persons are dealt into.
SELECT COUNT(*) AS row_count FROM {{ relation }}

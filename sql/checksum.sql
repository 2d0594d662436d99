-- A sum over every value of a query's rows, whatever their order.
SELECT CAST(COUNT(*) AS TEXT) AS row_count,
    CAST(SUM(CAST({{ row_hash }} AS DECIMAL(38, 0))) AS TEXT) AS hash_sum
FROM (
{{ rows }}
) AS checked

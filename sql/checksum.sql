-- A sum over every value of a query's rows, whatever their order.
{% set text %}
{% for column in columns %}COALESCE(CAST({{ column }} AS TEXT), ''){{ " || '|' || " if not loop.last }}{% endfor %}
{% endset %}
{% set row_hash = {
    "duckdb": "HASH(" ~ columns | join(", ") ~ ")",
    "postgres": "hashtextextended(" ~ text ~ ", 0)",
    "spark": "XXHASH64(" ~ text ~ ")",
    "databricks": "XXHASH64(" ~ text ~ ")",
    "snowflake": "HASH(" ~ text ~ ")",
    "redshift": "FNV_HASH(" ~ text ~ ")",
    "bigquery": "FARM_FINGERPRINT(" ~ text ~ ")",
    "tsql": "CAST(HASHBYTES('MD5', " ~ text ~ ") AS BIGINT)",
} %}
SELECT CAST(COUNT(*) AS TEXT) AS row_count,
    CAST(SUM(CAST({{ row_hash[dialect] }} AS DECIMAL(38, 0))) AS TEXT) AS hash_sum
FROM (
{{ rows }}
) AS checked

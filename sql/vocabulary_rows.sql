-- The rows of one vocabulary table.
{% from "_macros.sql" import finite_date, trimmed with context %}
SELECT
{% for column, kind in columns.items() %}
{% if kind == "text" %}
    {{ trimmed(column) }} AS {{ column }}{{ "," if not loop.last }}
{% elif kind == "date" %}
    {{ finite_date(column) }} AS {{ column }}{{ "," if not loop.last }}
{% else %}
    CAST({{ column }} AS {{ kind | upper }}) AS {{ column }}{{ "," if not loop.last }}
{% endif %}
{% endfor %}
FROM {{ relation }} AS cdm_table
WHERE {{ keys | join(" IS NOT NULL AND ") }} IS NOT NULL
{% if valid_only %}
    AND {{ trimmed("invalid_reason") }} IS NULL
{% endif %}

-- The rows of one vocabulary table. Loaders differ in writing null or '' for an empty text.
SELECT
{% for column, kind in columns.items() %}
{% if kind == "text" %}
    NULLIF(TRIM(CAST({{ column }} AS TEXT)), '') AS {{ column }}{{ "," if not loop.last }}
{% else %}
    CAST({{ column }} AS {{ kind | upper }}) AS {{ column }}{{ "," if not loop.last }}
{% endif %}
{% endfor %}
FROM {{ relation }}
WHERE {{ keys | join(" IS NOT NULL AND ") }} IS NOT NULL
{% if valid_only %}
    AND COALESCE(TRIM(CAST(invalid_reason AS TEXT)), '') = ''
{% endif %}

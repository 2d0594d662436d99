{# A date, or null for such a value as 'infinity'. #}
{% macro finite_date(column) -%}
CASE WHEN CAST({{ column }} AS DATE) BETWEEN DATE '0001-01-01' AND DATE '9999-12-31'
        THEN CAST({{ column }} AS DATE) END
{%- endmacro %}

{# Text without spaces around it. Loaders differ in writing null or '' for an empty one.
   SQL Server has no TRIM before 2017. #}
{% macro trimmed(column) -%}
NULLIF(LTRIM(RTRIM(CAST({{ column }} AS TEXT))), '')
{%- endmacro %}

{# Days since 1970. #}
{% macro day_number(column) -%}
{% if dialect == "postgres" -%}
{{ finite_date(column) }} - DATE '1970-01-01'
{%- else -%}
DATE_DIFF('day', DATE '1970-01-01', {{ finite_date(column) }})
{%- endif %}
{%- endmacro %}

{# `value` to the nearest multiple of the threshold, or 0 if too few persons stand behind it.
   Without the outer brackets, sqlglot takes the whole difference into BigQuery's MOD. #}
{% macro protected(value, persons) -%}
CAST(CASE WHEN {{ persons }} >= {{ threshold }}
        THEN {{ value }} + {{ threshold // 2 }} - (({{ value }} + {{ threshold // 2 }}) % {{ threshold }})
        ELSE 0 END AS BIGINT)
{%- endmacro %}

{# A last column by which refresh notices an export that a client cut short. #}
{% macro total_rows() -%}
{{ ",\n    COUNT(*) OVER () AS total_rows" if for_export is defined }}
{%- endmacro %}

{# Every event table under one set of names. Some loaders write visit 0 for "no visit". #}
{% macro events() -%}
{% for name, table in event_tables.items() %}
    SELECT person_id,
        {{ day_number(table.date_column) }} AS day_number,
        NULLIF(visit_occurrence_id, 0) AS visit_id,
        COALESCE({{ table.concept_column }}, 0) AS concept_id,
        COALESCE({{ table.source_column }}, 0) AS source_concept_id
    FROM {{ relations[name] }} AS cdm_table
    WHERE person_id IS NOT NULL
    {% if not loop.last %}
    UNION ALL
    {% endif %}
{% endfor %}
{%- endmacro %}

{# Each concept of the step `recorded` with itself and its ancestors. Pairs count an event under
   its own concept and its ingredients. Concept 0 means "unmapped", so it is left out. #}
{% macro lineage(recorded) -%}
{% if supplied_lineage %}
    SELECT concept_id, ancestor_id, is_paired FROM {{ supplied_lineage }}
{% else %}
    SELECT concept_id, concept_id AS ancestor_id, 1 AS is_paired
    FROM {{ relations.concept }} AS cdm_table
    WHERE concept_id <> 0 AND concept_id IN (SELECT concept_id FROM {{ recorded }})
    UNION
    SELECT below.concept_id, above.concept_id,
        CASE WHEN above.concept_class_id = 'Ingredient' THEN 1 ELSE 0 END
    FROM {{ relations.concept_ancestor }} AS link
    JOIN {{ relations.concept }} AS below ON below.concept_id = link.descendant_concept_id
    JOIN {{ relations.concept }} AS above ON above.concept_id = link.ancestor_concept_id
    WHERE below.concept_id <> 0 AND above.concept_id <> below.concept_id
        AND below.concept_id IN (SELECT concept_id FROM {{ recorded }})
{% endif %}
{%- endmacro %}

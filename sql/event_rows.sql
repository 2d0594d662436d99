-- The rows of one event table. They are counted, and never stored.
{% from "_macros.sql" import day_number with context %}
SELECT CAST(person_id AS BIGINT) AS person_id,
    CAST(COALESCE({{ day_number(table.date_column) }}, {{ no_day }}) AS INTEGER) AS day_number,
    CAST(COALESCE(visit_occurrence_id, 0) AS BIGINT) AS visit_id,
    CAST(COALESCE({{ table.concept_column }}, 0) AS BIGINT) AS concept_id,
    CAST(COALESCE({{ table.source_column }}, 0) AS BIGINT) AS source_concept_id
FROM {{ relation }} AS cdm_table
WHERE person_id IS NOT NULL

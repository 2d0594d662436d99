-- Records and persons of each concept, standard or source, alone and with its descendants.
{% from "_macros.sql" import events, lineage, protected, total_rows with context %}
WITH events AS (
{{ events() }}),
mentions AS (
    SELECT person_id, concept_id, 1 AS is_standard FROM events
    UNION ALL
    SELECT person_id, source_concept_id, 0 FROM events WHERE source_concept_id <> concept_id
),
recorded AS (
    SELECT person_id, concept_id, COUNT(*) AS records, MAX(is_standard) AS is_standard
    FROM mentions
    GROUP BY person_id, concept_id
),
lineage AS (
{{ lineage("recorded") }}),
per_person AS (
    SELECT l.ancestor_id AS concept_id,
        SUM(CASE WHEN l.ancestor_id = r.concept_id THEN r.records ELSE 0 END) AS records,
        SUM(r.records) AS descendant_records,
        MAX(r.is_standard * l.is_paired) AS is_paired
    FROM recorded AS r
    JOIN lineage AS l ON l.concept_id = r.concept_id
    GROUP BY l.ancestor_id, r.person_id
),
counted AS (
    SELECT concept_id,
        SUM(records) AS records,
        SUM(CASE WHEN records > 0 THEN 1 ELSE 0 END) AS persons,
        SUM(descendant_records) AS descendant_records,
        COUNT(*) AS descendant_persons,
        SUM(is_paired) AS paired_persons
    FROM per_person
    GROUP BY concept_id
)
SELECT concept_id,
    {{ protected("records", "persons") }} AS records,
    {{ protected("persons", "persons") }} AS persons,
    {{ protected("descendant_records", "descendant_persons") }} AS descendant_records,
    {{ protected("descendant_persons", "descendant_persons") }} AS descendant_persons,
    {{ protected("paired_persons", "paired_persons") }} AS paired_persons{{ total_rows() }}
FROM counted
WHERE descendant_persons >= {{ threshold }}

-- Persons who have both concepts of a pair in one visit, within each window of days, and ever.
{% from "_macros.sql" import events, lineage, protected, total_rows with context %}
WITH events AS (
{{ events() }}),
lineage AS (
{{ lineage("events") }}),
dated AS (
    SELECT DISTINCT e.person_id, l.ancestor_id AS concept_id, e.day_number, e.visit_id
    FROM events AS e
    JOIN lineage AS l ON l.concept_id = e.concept_id
    WHERE l.is_paired = 1
),
-- A concept under the threshold can be in no pair that reaches it.
frequent AS (
    SELECT concept_id FROM dated
    GROUP BY concept_id
    HAVING COUNT(DISTINCT person_id) >= {{ threshold }}
),
kept AS (
    SELECT d.person_id, d.concept_id, d.day_number, d.visit_id
    FROM dated AS d
    JOIN frequent AS f ON f.concept_id = d.concept_id
),
-- A pair's smallest gap in one person settles every window of days.
closest AS (
    SELECT a.concept_id AS concept_id_1, b.concept_id AS concept_id_2,
        MIN(ABS(a.day_number - b.day_number)) AS gap,
        MAX(CASE WHEN a.visit_id = b.visit_id THEN 1 ELSE 0 END) AS shares_visit
    FROM kept AS a
    JOIN kept AS b ON b.person_id = a.person_id AND a.concept_id < b.concept_id
    GROUP BY a.person_id, a.concept_id, b.concept_id
),
counted AS (
    SELECT concept_id_1, concept_id_2,
        SUM(shares_visit) AS visit,
{% for name, days in day_windows.items() %}
        SUM(CASE WHEN gap <= {{ days }} THEN 1 ELSE 0 END) AS {{ name }},
{% endfor %}
        COUNT(*) AS lifetime
    FROM closest
    GROUP BY concept_id_1, concept_id_2
)
SELECT concept_id_1, concept_id_2,
{% for name in windows %}
    {{ protected(name, name) }} AS {{ name }}{{ total_rows() if loop.last else "," }}
{% endfor %}
FROM counted
WHERE lifetime >= {{ threshold }}

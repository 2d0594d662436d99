-- Records and persons of each event table, and of all of them together.
{% from "_macros.sql" import events, protected, total_rows with context %}
WITH events AS (
{{ events() }}),
counted AS (
    SELECT 'all' AS table_name, COUNT(*) AS records, COUNT(DISTINCT person_id) AS persons
    FROM events
{% for name in event_tables %}
    UNION ALL
    SELECT '{{ name }}', COUNT(person_id), COUNT(DISTINCT person_id)
    FROM {{ relations[name] }} AS cdm_table
{% endfor %}
)
SELECT table_name,
    {{ protected("records", "persons") }} AS records,
    {{ protected("persons", "persons") }} AS persons,
    {{ threshold }} AS threshold{{ total_rows() }}
FROM counted

-- Ranges of person ids with up to about {{ slice_rows }} event rows each, however ids are spread.
WITH per_table AS (
{% for name in event_tables %}
    SELECT person_id, COUNT(*) AS records FROM {{ relations[name] }} GROUP BY person_id
    {% if not loop.last %}
    UNION ALL
    {% endif %}
{% endfor %}
),
running AS (
    SELECT person_id,
        SUM(SUM(records)) OVER (ORDER BY person_id NULLS FIRST ROWS UNBOUNDED PRECEDING) AS so_far,
        SUM(SUM(records)) OVER () AS all_records
    FROM per_table
    WHERE person_id IS NOT NULL
    GROUP BY person_id
)
SELECT MIN(person_id) AS first_person, MAX(person_id) AS last_person
FROM running
GROUP BY CEIL(so_far / CASE WHEN all_records < {{ slice_rows * fewest_slices }}
    THEN all_records / {{ fewest_slices }}.0 ELSE {{ slice_rows }}.0 END)
ORDER BY first_person NULLS FIRST

-- How many concepts of each vocabulary have no name.
SELECT vocabulary_id, COUNT(*) AS concepts
FROM (
{{ rows }}
) AS concept_rows
WHERE concept_name IS NULL
GROUP BY vocabulary_id

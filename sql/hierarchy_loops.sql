-- Concepts that lie above one another, though one is the other's parent.
SELECT down.ancestor_concept_id AS parent_id, down.descendant_concept_id AS child_id
FROM {{ relation }} AS down
JOIN {{ relation }} AS up
    ON up.ancestor_concept_id = down.descendant_concept_id
    AND up.descendant_concept_id = down.ancestor_concept_id
WHERE down.min_levels_of_separation <= 1 AND down.ancestor_concept_id <> down.descendant_concept_id

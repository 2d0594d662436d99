-- The tables that this transaction has read, and whether each was created, renamed, emptied or
-- attached since its snapshot, which hides none of that. pg_class shows the catalog as of the
-- snapshot, and the functions show it as it is now.
SELECT now.identity AS table_name,
    now.type = 'foreign table' AS is_foreign,
    (now.schema, now.name) IS DISTINCT FROM (quote_ident(n.nspname), quote_ident(c.relname))
        OR c.relfilenode <> pg_relation_filenode(c.oid)
        OR (NOT c.relispartition AND pg_partition_root(c.oid) <> c.oid) AS is_changed
FROM pg_locks AS l
CROSS JOIN pg_identify_object(CAST('pg_class' AS regclass), l.relation, 0) AS now
LEFT JOIN pg_class AS c ON c.oid = l.relation
LEFT JOIN pg_namespace AS n ON n.oid = c.relnamespace
WHERE l.pid = pg_backend_pid() AND l.locktype = 'relation' AND now.schema <> 'pg_catalog'
    AND now.type IN ('table', 'view', 'materialized view', 'foreign table')

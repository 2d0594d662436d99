-- PostgreSQL's tables, views and foreign tables: those of one schema, or else of the search path.
-- Unless a schema is spelled exactly so, CDM means cdm, as it would in a query.
SELECT n.nspname AS schema_name, c.relname AS table_name, c.relkind IN ('r', 'p', 'v') AS is_lockable
FROM pg_class AS c
JOIN pg_namespace AS n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND CASE
    WHEN CAST(:schema AS TEXT) IS NULL THEN pg_table_is_visible(c.oid)
    WHEN EXISTS (SELECT FROM pg_namespace WHERE nspname = :schema) THEN n.nspname = :schema
    ELSE n.nspname = lower(:schema)
END

-- All of these suit every version of the schema.

-- name: replace_has_schema
SELECT (to_regclass('feedd.server') IS NOT NULL)::int4

-- name: replace_read_occupant
SELECT cluster, EXISTS (SELECT FROM users),
       EXISTS (SELECT FROM processes WHERE seen_at > now() - interval '3 seconds'),
       EXISTS (SELECT FROM move)
FROM server

-- name: replace_list_servers
SELECT name FROM servers WHERE joined AND NOT retired

-- name: replace_set_aside
-- The names sort by time.
DO $$
BEGIN
    EXECUTE format('ALTER SCHEMA feedd RENAME TO %I',
                   'feedd_replaced_' || to_char(now() AT TIME ZONE 'UTC', 'YYYYMMDDHH24MISSUS'));
END $$

-- name: replace_drop_schema
DROP SCHEMA IF EXISTS feedd CASCADE

-- name: replace_put_back
DO $$
BEGIN
    EXECUTE format('ALTER SCHEMA %I RENAME TO feedd',
                   (SELECT max(nspname) FROM pg_namespace WHERE nspname ~ '^feedd_replaced_\d{20}$'));
END $$

-- name: replace_list_aside
SELECT nspname::text FROM pg_namespace WHERE nspname ~ '^feedd_replaced_\d{20}$'

-- name: replace_enter
SELECT set_config('search_path', $1, false)

-- name: replace_drop_aside
DO $$
DECLARE
    aside name;
BEGIN
    FOR aside IN SELECT nspname FROM pg_namespace WHERE nspname ~ '^feedd_replaced_\d{20}$' LOOP
        EXECUTE format('DROP SCHEMA %I CASCADE', aside);
    END LOOP;
END $$

-- name: replace_address
UPDATE servers SET conninfo = $2 WHERE name = $1 AND conninfo IS NOT NULL

-- name: replace_forget_processes
DELETE FROM processes

-- name: replace_analyze
DO $$
DECLARE
    restored regclass;
BEGIN
    FOR restored IN SELECT oid FROM pg_class WHERE relnamespace = 'feedd'::regnamespace AND relkind = 'r' LOOP
        EXECUTE format('ANALYZE %s', restored);
    END LOOP;
END $$

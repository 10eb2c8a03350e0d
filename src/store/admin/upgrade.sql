-- name: upgrade_begin
-- A format: the longest wait for a lock in ms, and the server's present version, which lets the
-- scripts past the triggers. The probe of migrate.sql waits for this lock.
SET LOCAL lock_timeout = %d;
SET LOCAL feedd.schema_version = %d;
SELECT pg_advisory_xact_lock(hashtext('feedd.script'));

-- name: upgrade_clear_the_way
-- Stops all writes (see routines/version.sql), and drops the routines so that signatures can change.
-- What triggers call stays.
SELECT pg_advisory_xact_lock(hashtext('feedd.version'));
DO $$ BEGIN
    EXECUTE (SELECT coalesce('DROP ROUTINE ' || string_agg(oid::regprocedure::text, ', '), '')
             FROM pg_proc
             WHERE pronamespace = to_regnamespace('feedd')
               AND prorettype <> 'trigger'::regtype AND proname <> 'require_version');
END $$;

-- name: upgrade_add_task
INSERT INTO migration_tasks (name) VALUES ('%s');

-- name: upgrade_set_version
UPDATE server SET schema_version = %d;

-- name: upgrade_read_tasks
SELECT name FROM migration_tasks

-- name: upgrade_count_tasks
SELECT (SELECT count(*) FROM migration_tasks), require_version()

-- name: upgrade_end_task
DELETE FROM migration_tasks WHERE name = $1

-- name: upgrade_forget_tasks
-- What is left belongs to no migration of this program any more.
DELETE FROM migration_tasks

-- name: upgrade_has_index
SELECT count(*) FROM pg_index WHERE indexrelid = to_regclass($1) AND indisvalid

-- name: upgrade_estimate_rows
SELECT greatest(reltuples::int8, pg_stat_get_live_tuples(oid)) FROM pg_class WHERE oid = $1::regclass

-- name: upgrade_backfill
SELECT backfill_batch($1, $2::regclass, $3, $4)

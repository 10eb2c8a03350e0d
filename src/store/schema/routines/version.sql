-- Keeps out the programs that were built for another version of the schema. Each connection states
-- its version in the parameter feedd.schema_version.
--
-- A write to a sharded table is checked by require_shards() or take_ids(), and a write to any other
-- table by a trigger. The triggers outlast an upgrade, so require_version() and guard_write() are
-- never dropped, and cannot change their signatures.

-- name: routines_version

-- An upgrade holds the lock exclusively, so a write commits either before it or not at all. A write
-- does not wait for the lock, since it may hold a table that the upgrade needs.
CREATE OR REPLACE FUNCTION require_version() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    stored int4;
BEGIN
    IF NOT pg_try_advisory_xact_lock_shared(hashtext('feedd.version')) THEN
        RAISE 'the schema is being upgraded' USING ERRCODE = 'FD002';
    END IF;
    SELECT schema_version INTO stored FROM feedd.server;
    IF current_setting('feedd.schema_version', true) IS DISTINCT FROM stored::text THEN
        RAISE 'the schema has version %, and this program was made for another', stored
        USING ERRCODE = 'FD002', HINT = 'To write by hand, SET feedd.schema_version first.';
    END IF;
END $$;

CREATE OR REPLACE FUNCTION guard_write() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    checked bool;
BEGIN
    checked := feedd.require_version() IS NOT NULL; -- costs less than PERFORM
    RETURN NULL;
END $$;

-- The two logs are spared, since they are written only by what has been checked already.
DO $$
DECLARE
    unguarded regclass;
BEGIN
    FOR unguarded IN
        SELECT oid FROM pg_class
        WHERE relnamespace = 'feedd'::regnamespace AND relkind = 'r'
          AND relname <> ALL (sharded_tables() || '{changes, pending_changes}')
          AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = pg_class.oid AND tgname = 'guard')
        ORDER BY oid
    LOOP
        EXECUTE format('CREATE TRIGGER guard BEFORE INSERT OR UPDATE OR DELETE ON %s
                        EXECUTE FUNCTION guard_write()', unguarded);
    END LOOP;
END $$;

-- Ends a read whose program has another version or an old shard map, and says which.
CREATE OR REPLACE FUNCTION refuse_read() RETURNS bool LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM require_version();
    RAISE 'shards have moved to or from this server' USING ERRCODE = 'FD001';
END $$;

-- An installation's keys in Redis and its jobs in NATS carry its namespace, a random number. A copy
-- of the databases must not go on under the original's, even if nobody says that it is a copy.
--
-- So the namespace belongs to one instance of the home database: one run of one server. A copy is
-- another instance, but so is the original after a restart or a failover. A process that was running
-- through that knows the namespace already, and so can vouch for the new instance. If none does, a
-- new namespace is drawn, which costs only cold timelines.

-- name: routines_namespace

CREATE OR REPLACE FUNCTION this_instance() RETURNS text LANGUAGE sql STABLE AS $$
    SELECT extract(epoch FROM pg_postmaster_start_time())::text || ' ' || current_database()
$$;

CREATE OR REPLACE FUNCTION draw_namespace() RETURNS void LANGUAGE sql AS $$
    UPDATE cluster SET namespace = 1 + abs(hashtextextended(gen_random_uuid()::text, 0) % 4294967295),
                       home_instance = this_instance(), doubted_at = NULL
$$;

-- `known` is the namespace that the caller has used so far, or 0. NULL asks it to wait, for as long
-- as a running process may need to reconnect.
CREATE OR REPLACE FUNCTION claim_namespace(known int8) RETURNS int8 LANGUAGE plpgsql AS $$
DECLARE
    stored cluster := (SELECT cluster FROM cluster);
BEGIN
    IF stored.home_instance = this_instance() THEN
        RETURN stored.namespace;
    END IF;
    SELECT * INTO stored FROM cluster FOR UPDATE;
    IF stored.home_instance = this_instance() OR stored.namespace = known THEN
        UPDATE cluster SET home_instance = this_instance(), doubted_at = NULL;
    ELSIF stored.namespace IS NULL OR NOT EXISTS (SELECT FROM processes)
          OR NOT is_recent(stored.doubted_at, '3 seconds') THEN
        PERFORM draw_namespace();
    ELSE
        UPDATE cluster SET doubted_at = coalesce(doubted_at, now());
        RETURN NULL;
    END IF;
    RETURN (SELECT namespace FROM cluster);
END $$;

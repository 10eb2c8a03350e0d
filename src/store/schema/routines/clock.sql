-- The routines that every write shares.

-- name: routines_clock
CREATE OR REPLACE FUNCTION now_ms() RETURNS int8 LANGUAGE sql VOLATILE AS $$
    SELECT (date_part('epoch', clock_timestamp()) * 1000)::int8
$$;

-- A moment far in the future was noted before the wall clock was set back, and is not recent.
CREATE OR REPLACE FUNCTION is_recent(moment timestamptz, span interval) RETURNS bool
LANGUAGE sql STABLE AS $$
    SELECT moment BETWEEN now() - span AND now() + span
$$;

CREATE OR REPLACE FUNCTION shard_of(user_number int8) RETURNS int2 LANGUAGE sql IMMUTABLE AS $$
    SELECT (user_number & 255)::int2
$$;

-- The id at an ordinal, from 1, in a run that take_ids() has returned.
CREATE OR REPLACE FUNCTION nth_id(first_id int8, ordinal int8) RETURNS int8
LANGUAGE sql IMMUTABLE AS $$
    SELECT first_id + (ordinal - 1) * 1024
$$;

-- A move raises a fence to keep this server's shards still for a moment. A write passes it before it
-- takes any other lock, and holds it down until its commit.
CREATE OR REPLACE FUNCTION fence() RETURNS int8 LANGUAGE sql IMMUTABLE AS $$
    SELECT hashtext('feedd.fence')::int8
$$;

-- Mints a run of ids and returns the first. The clock row stays locked until the commit, so ids
-- are in commit order. Every write to users or relations calls this first, which also rules out
-- deadlocks between them.
CREATE OR REPLACE FUNCTION take_ids(how_many int8) RETURNS int8 LANGUAGE plpgsql AS $$
DECLARE
    highest int8;
BEGIN
    PERFORM pg_advisory_xact_lock_shared(fence());
    UPDATE clock
    SET last_id = nth_id(greatest(last_id + 1024, (now_ms() - 946684800000) << 21 | (last_id & 1023)),
                         how_many)
    RETURNING last_id INTO STRICT highest;
    RETURN highest - (how_many - 1) * 1024;
END $$;

CREATE OR REPLACE FUNCTION require_shards(shards int8[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    stray int8;
BEGIN
    PERFORM pg_advisory_xact_lock_shared(fence());
    SELECT wanted INTO stray FROM unnest(shards) AS wanted
    WHERE NOT EXISTS (SELECT FROM local_shards WHERE shard = wanted);
    IF FOUND THEN
        RAISE 'this server does not own shard %', stray USING ERRCODE = 'FD001';
    END IF;
END $$;

CREATE OR REPLACE FUNCTION require_users(numbers int8[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM require_shards(ARRAY(SELECT shard_of(number) FROM unnest(numbers) AS number));
END $$;

CREATE OR REPLACE FUNCTION refuse_old_map() RETURNS bool LANGUAGE plpgsql STABLE AS $$
BEGIN
    RAISE 'shards have moved to or from this server' USING ERRCODE = 'FD001';
END $$;

-- Whether a user is erased, or is being erased.
CREATE OR REPLACE FUNCTION is_erased(state int2) RETURNS bool LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(state, 0) >= 2
$$;

-- Lets the transaction commit without waiting for the disk, where losing it only repeats work.
CREATE OR REPLACE FUNCTION commit_lazily() RETURNS bool LANGUAGE sql VOLATILE AS $$
    SELECT set_config('synchronous_commit', 'off', true) IS NOT NULL
$$;

-- Time, and the server's clock row, from which ids come.

-- name: routines_clock
CREATE OR REPLACE FUNCTION now_ms() RETURNS int8 LANGUAGE sql VOLATILE AS $$
    SELECT (date_part('epoch', clock_timestamp()) * 1000)::int8
$$;

-- A moment far in the future was noted before the wall clock was set back, and is not recent.
CREATE OR REPLACE FUNCTION is_recent(moment timestamptz, span interval) RETURNS bool
LANGUAGE sql STABLE AS $$
    SELECT moment BETWEEN now() - span AND now() + span
$$;

-- Ids never go back, so a clock that jumps ahead would misdate posts until that time really came.
-- Processes therefore witness the time by their own clocks: every ten seconds, and with each post. A
-- server whose clock is over a minute past the last witnessed time goes by that time instead.
CREATE OR REPLACE FUNCTION witnessed(earlier_ms int8, told_ms int8) RETURNS int8
LANGUAGE sql VOLATILE AS $$
    SELECT greatest(earlier_ms, CASE WHEN told_ms > 0 THEN least(told_ms, now_ms()) END)
$$;

CREATE OR REPLACE FUNCTION trusted_ms(witnessed_ms int8) RETURNS int8 LANGUAGE sql VOLATILE AS $$
    SELECT CASE WHEN now_ms() > witnessed_ms + 60000 AND current_setting('feedd.is_witness', true) = '1'
                THEN witnessed_ms ELSE now_ms() END
$$;

-- For what ends at a set time, which a clock that jumps ahead must not end early.
CREATE OR REPLACE FUNCTION trusted_now_ms() RETURNS int8 LANGUAGE sql VOLATILE AS $$
    SELECT trusted_ms(witnessed_ms) FROM clock
$$;

-- The lowest id of a millisecond. feed/id.h has the layout.
CREATE OR REPLACE FUNCTION id_at(unix_ms int8) RETURNS int8 LANGUAGE sql IMMUTABLE AS $$
    SELECT (unix_ms - :ID_EPOCH_MS) << :ID_TIME_SHIFT
$$;

CREATE OR REPLACE FUNCTION time_of(unix_ms int8) RETURNS text LANGUAGE sql STABLE AS $$
    SELECT to_char(to_timestamp(unix_ms / 1000.0) AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')
$$;

CREATE OR REPLACE FUNCTION time_of_id(id int8) RETURNS text LANGUAGE sql STABLE AS $$
    SELECT time_of((id >> :ID_TIME_SHIFT) + :ID_EPOCH_MS)
$$;

-- The nth id, from 1, of a run that take_ids() has returned.
CREATE OR REPLACE FUNCTION nth_id(first_id int8, ordinal int8) RETURNS int8
LANGUAGE sql IMMUTABLE AS $$
    SELECT first_id + (ordinal - 1) * :ID_NODES
$$;

-- Mints a run of ids and returns the first. The clock row stays locked until the commit, so ids
-- are in commit order. Every write to users or relations calls this first, which also rules out
-- deadlocks between them.
CREATE OR REPLACE FUNCTION take_ids(how_many int8, told_ms int8 DEFAULT 0) RETURNS int8
LANGUAGE plpgsql AS $$
DECLARE
    highest int8;
BEGIN
    PERFORM pg_advisory_xact_lock_shared(fence());
    UPDATE clock
    SET (witnessed_ms, last_id) = (
        SELECT ms, nth_id(greatest(last_id + :ID_NODES, id_at(trusted_ms(ms)) + last_id % :ID_NODES), how_many)
        FROM (SELECT witnessed(witnessed_ms, told_ms)) AS latest(ms))
    RETURNING last_id INTO STRICT highest;
    RETURN highest - (how_many - 1) * :ID_NODES;
END $$;

-- Lets the transaction commit without waiting for the disk, where losing it only repeats work.
CREATE OR REPLACE FUNCTION commit_lazily() RETURNS bool LANGUAGE sql VOLATILE AS $$
    SELECT set_config('synchronous_commit', 'off', true) IS NOT NULL
$$;

-- Brings this server's clock up to another's, so that an idle server holds back no settled point.
-- It stops at this node's last id that is not above `id`, so clocks do not chase each other.
CREATE OR REPLACE FUNCTION raise_clock(id int8) RETURNS void LANGUAGE sql AS $$
    UPDATE clock SET last_id = id - ((id - last_id) % :ID_NODES) WHERE last_id + :ID_NODES <= id
$$;

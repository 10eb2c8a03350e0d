-- name: routines_tick

-- Brings this server's clock up to another's, so that an idle server holds back no settled point.
-- It stops at this node's last id that is not above `id`, so clocks do not chase each other.
CREATE OR REPLACE FUNCTION raise_clock(id int8) RETURNS void LANGUAGE sql AS $$
    UPDATE clock SET last = id - ((id - last) & 1023) WHERE last + 1024 <= id
$$;

-- Drops change-log entries and idempotency records that have had their time.
CREATE OR REPLACE FUNCTION sweep(log_before int8) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF NOT pg_try_advisory_xact_lock(hashtext('feedd.sweep')) THEN
        RETURN;
    END IF;
    WITH dropped AS (
        DELETE FROM changes WHERE position < log_before RETURNING position
    )
    UPDATE server SET log_floor = greatest(log_floor, highest)
    FROM (SELECT max(position) FROM dropped) AS last(highest) WHERE highest IS NOT NULL;

    DELETE FROM idempotency WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM idempotency WHERE used_at < now() - interval '24 hours' LIMIT 100000));
END $$;

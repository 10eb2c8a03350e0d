-- Removes what is kept only for a time.

-- name: routines_sweep

-- Drops change-log entries and idempotency records that have had their time. A position does not tell
-- an entry's age, since ids stay ahead of a wall clock that was set back.
CREATE OR REPLACE FUNCTION sweep() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF NOT pg_try_advisory_xact_lock(hashtext('feedd.sweep'))
       OR NOT pg_try_advisory_xact_lock_shared(fence()) THEN
        RETURN;
    END IF;
    UPDATE server SET log_expired = noted_clock, noted_clock = clock.last_id, noted_at = now()
    FROM clock WHERE NOT is_recent(noted_at, '1 minute');

    WITH dropped AS (
        DELETE FROM changes WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM changes WHERE position <= (SELECT log_expired FROM server)
            ORDER BY position LIMIT 500000))
        RETURNING position
    )
    UPDATE server SET log_floor = greatest(log_floor, highest)
    FROM (SELECT max(position) FROM dropped) AS last(highest) WHERE highest IS NOT NULL;

    DELETE FROM idempotency WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM idempotency
        WHERE used_at < (SELECT to_timestamp(trusted_ms(witnessed_ms) / 1000) - interval '24 hours' FROM clock)
          AND shard NOT IN (TABLE foreign_shards)
        LIMIT 100000));
END $$;

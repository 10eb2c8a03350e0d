-- Changes that are too frequent to take the clock: those of counts, and of readers' own state (see
-- feed/reader_state.h). Their commits add a row to `pending_changes`, and a few times a second a
-- process moves all of those rows into one entry of the change log.

-- name: routines_pending

CREATE OR REPLACE FUNCTION reader_change(reader int8, key int8, value int8) RETURNS bytea
LANGUAGE sql IMMUTABLE AS $$
    SELECT int8send(reader) || int8send(key) || int8send(value)
$$;

-- A post is logged with this server's whole share of its counts, not with a difference, so a process
-- need not know which entries its copy has seen. The clock keeps the shares in order.
CREATE OR REPLACE FUNCTION log_pending_changes() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    logged_at int8;
BEGIN
    IF (SELECT min(serial) FROM pending_changes WHERE serial > 0) IS NULL THEN
        RETURN;
    END IF;
    logged_at := take_ids(1);
    WITH taken AS (DELETE FROM pending_changes WHERE serial > 0 RETURNING posts, reader_changes)
    INSERT INTO changes (position, kind, post, author, subtotals, reader_changes)
    SELECT logged_at, :CHANGE_PENDING, 0, 0,
           (SELECT string_agg(int8send(changed.post) || subtotal || tallied, '')
            FROM (SELECT DISTINCT unnest(posts) FROM taken) AS changed(post),
            LATERAL (SELECT int8send(coalesce(sum(likes), 0)::int8)
                            || int8send(coalesce(sum(replies), 0)::int8)
                            || int8send(coalesce(sum(reposts), 0)::int8)
                     FROM counts
                     WHERE post = changed.post AND shard NOT IN (TABLE foreign_shards)) AS own(subtotal),
            packed_tallies(changed.post) AS tallied),
           (SELECT string_agg(reader_changes, '') FROM taken);
END $$;

-- The table `markers` is part of schema version 1.

-- name: routines_markers

-- A marker cannot go back, so one that lies over an hour ahead is refused.
CREATE OR REPLACE FUNCTION move_markers(owners int8[], ids int8[])
RETURNS TABLE (ordinal int8, outcome int4) LANGUAGE plpgsql AS $$
DECLARE
    horizon int8 := greatest((SELECT last_id FROM clock), id_at(now_ms()))
                    + (3600000::int8 << :ID_TIME_SHIFT);
BEGIN
    PERFORM require_users(owners);
    RETURN QUERY
    WITH asked AS (
        SELECT q.*, CASE WHEN is_erased(state) THEN :WRITE_ERASED
                         WHEN id > horizon THEN :WRITE_OVER_LIMIT ELSE :WRITE_COMMITTED END AS verdict
        FROM unnest(owners, ids) WITH ORDINALITY AS q(owner, id, n)
        LEFT JOIN users ON shard = shard_of(q.owner) AND number = q.owner
    ), moved AS (
        INSERT INTO markers (shard, owner, last_read)
        SELECT shard_of(owner), owner, max(id) FROM asked
        WHERE verdict = :WRITE_COMMITTED GROUP BY 1, 2 ORDER BY 1, 2
        ON CONFLICT (shard, owner) DO UPDATE SET last_read = excluded.last_read
        WHERE markers.last_read < excluded.last_read
        RETURNING owner, last_read
    ), noted AS (
        INSERT INTO pending_changes (posts, reader_changes)
        SELECT '{}', string_agg(reader_change(owner, :READER_MARKER, last_read), '') FROM moved
        HAVING count(*) > 0
    )
    SELECT n, verdict FROM asked;
END $$;

-- name: load_markers
SELECT ordinal, last_read
FROM unnest($1) WITH ORDINALITY AS q(owner, ordinal),
LATERAL (SELECT * FROM markers WHERE (shard, owner) = (shard_of(q.owner), q.owner) OFFSET 0) AS marker

-- name: move_markers
SELECT * FROM move_markers($1, $2)

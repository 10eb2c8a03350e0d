-- name: list_events
SELECT ordinal, found.*
FROM unnest($1, $2, $3) WITH ORDINALITY AS q(after, through, most, ordinal),
LATERAL (SELECT id, kind, actor, other, post, details FROM events
         WHERE kind > 0 AND id > q.after AND id <= q.through AND shard NOT IN (TABLE foreign_shards)
         ORDER BY id LIMIT q.most) AS found

-- name: find_expired_events
SELECT max(id), count(*) = :EVENTS_IN_A_SWEEP FROM (
    SELECT id FROM events
    WHERE kind > 0 AND id < (SELECT id_at(trusted_now_ms() - $1)) AND shard NOT IN (TABLE foreign_shards)
    ORDER BY id LIMIT :EVENTS_IN_A_SWEEP) AS oldest

-- name: read_event_floor
SELECT floor FROM event_log

-- name: raise_event_floor
WITH raised AS (
    UPDATE event_log SET floor = greatest(floor, least($1, CASE WHEN $2 THEN delivered END)) RETURNING floor
)
SELECT floor FROM raised

-- name: remove_events
SELECT remove_events($1)

-- name: forget_events
SELECT true WHERE forget_events($1, $2)

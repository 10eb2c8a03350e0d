-- name: list_pending_originals
SELECT string_agg(int8send(shard) || int8send(since) || int8send(post), '')
FROM (SELECT * FROM pending_originals WHERE shard NOT IN (TABLE foreign_shards)
      ORDER BY shard, since, post LIMIT $1) AS first

-- name: mark_orphans
SELECT true WHERE mark_orphans($1, $2, $3)

-- name: drop_pending_originals
DELETE FROM pending_originals AS stored USING unnest($1, $2, $3) AS q(shard, since, post)
WHERE stored.shard = ANY (ARRAY[q.shard::int2]) AND (stored.since, stored.post) = (q.since, q.post)
  AND (SELECT commit_lazily() FROM require_shards($1))

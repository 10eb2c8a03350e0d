-- name: shard_usage_sizes
SELECT shard,
       (SELECT count(*) FROM posts WHERE shard = owned.shard AND author_name IS NOT NULL),
       (SELECT sum(1 + posts + followers + following)::int8 FROM users WHERE shard = owned.shard)
FROM local_shards AS owned

-- name: shard_usage_calls
SELECT ordinal - 1, sum(calls)::int8
FROM processes, unnest(shard_calls) WITH ORDINALITY AS q(calls, ordinal)
WHERE is_recent(seen_at, '3 seconds')
GROUP BY ordinal

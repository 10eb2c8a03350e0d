-- name: inventory_open
DECLARE inventory CURSOR FOR
SELECT DISTINCT ON (hash, generation) encode(hash, 'hex'), generation, size,
       (SELECT name FROM users WHERE (shard, number) = (own.shard, owner))
FROM user_chunks AS own WHERE generation IS NOT NULL AND is_local(shard)

-- name: inventory_fetch
FETCH 1000 FROM inventory

-- name: inventory_stop_collector
BEGIN; SELECT pg_advisory_xact_lock(collector_lock())

-- name: inventory_is_held
SELECT count(*) FROM (
    SELECT FROM chunk_holders WHERE (shard, hash) = (shard_of($1), decode($2, 'hex')) AND generation = $3 LIMIT 1) AS held

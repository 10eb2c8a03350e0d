-- name: switch_read_move
SELECT version, source, target, (SELECT string_agg(int8send(shard), '') FROM unnest(shards) AS shard)
FROM move WHERE version > (SELECT map_version FROM cluster)

-- name: switch_read_source
SELECT clock.last_id FROM clock, server WHERE map_version = $1

-- name: switch_target
SELECT take_over($1, $2, $3)

-- name: switch_map
WITH switched AS (
    UPDATE cluster SET map_version = version FROM move WHERE version = $1 AND map_version < version
    RETURNING target, shards
)
UPDATE shard_map SET node = target FROM switched WHERE shard = ANY (shards)

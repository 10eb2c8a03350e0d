-- name: current_move_read
SELECT version, source, target, (SELECT string_agg(int8send(shard), '') FROM unnest(shards) AS shard),
       subscription, version = (SELECT map_version FROM cluster)
FROM move

-- name: load_cluster
SELECT cluster.id, cluster.hash_key, server.schema_version, cluster.map_version, servers.node,
       servers.name, servers.conninfo, servers.weight,
       (SELECT string_agg(int8send(shard), '') FROM shard_map WHERE node = servers.node)
FROM server
LEFT JOIN cluster ON true
LEFT JOIN servers ON NOT retired AND (joined OR servers.node IN (SELECT node FROM shard_map))
ORDER BY servers.node

-- name: claim_namespace
SELECT claim_namespace($1)

-- name: draw_epoch
UPDATE cluster SET epoch = hashtextextended(gen_random_uuid()::text, 0)

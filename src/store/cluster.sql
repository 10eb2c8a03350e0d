-- name: load_cluster
SELECT cluster.id, cluster.hash_key, server.schema_version, servers.name,
       (SELECT string_agg(int8send(shard), '') FROM shard_map WHERE node = servers.node)
FROM server
LEFT JOIN cluster ON true
LEFT JOIN servers ON true
ORDER BY servers.node

-- The statements down to has_move run before an upgrade, and so must suit every version.

-- name: try_admin_lock
-- Held until the connection closes, however the program ends.
SELECT pg_try_advisory_lock(hashtext('feedd.migrate'))

-- name: probe
-- Waits for a script that an interrupted run has left running. Then it takes a lock that only this
-- run knows, which fails if another of its connections is to the same database.
SELECT current_setting('server_encoding'), pg_is_in_recovery(), pg_try_advisory_lock($1)
FROM pg_advisory_xact_lock(hashtext('feedd.script'))

-- name: has_tables
SELECT to_regclass('feedd.server') IS NOT NULL

-- name: read_server
SELECT schema_version, cluster, node FROM server

-- name: read_map
SELECT cluster.id, node, name, conninfo, retired, joined,
       (SELECT count(*) FROM shard_map WHERE node = servers.node)
FROM cluster, servers ORDER BY node

-- name: has_move
SELECT EXISTS (SELECT FROM move)

-- name: create_cluster
WITH named AS (
    INSERT INTO servers (node, name)
    SELECT place - 1, name FROM unnest($4) WITH ORDINALITY AS listed(name, place)
), mapped AS (
    INSERT INTO shard_map (shard, node)
    SELECT shard, shard % cardinality($4) FROM generate_series(0, :SHARD_COUNT - 1) AS shard
), seeded AS (
    INSERT INTO settings (version, changed_by, action, live, file)
    VALUES (1, $5, 'migrate', $6::jsonb, $6::jsonb)
)
INSERT INTO cluster (id, hash_key, epoch) VALUES ($1, $2, $3)

-- name: read_shards
SELECT string_agg(int8send(shard), '') FROM shard_map WHERE node = $1

-- name: join_cluster
WITH claimed AS (
    UPDATE server SET cluster = $1, node = $2 WHERE cluster = 0 RETURNING node
), started AS (
    INSERT INTO clock (last_id) SELECT node FROM claimed
), owned AS (
    INSERT INTO local_shards (shard) SELECT unnest($3) FROM claimed
)
SELECT $1 FROM claimed

-- name: record_joined
UPDATE servers SET joined = true WHERE node = $1

-- name: reserve_node
INSERT INTO servers (node, name, retired)
SELECT max(node) + 1, $1, true FROM servers HAVING max(node) + 1 < $2
RETURNING node

-- name: read_clock
SELECT last_id FROM clock

-- name: set_clock
SELECT raise_clock($1)

-- name: admit_server
WITH admitted AS (
    UPDATE servers
    SET name = $2, conninfo = $3, joined = true, retired = false,
        weight = coalesce(nullif($4, :WEIGHT_UNCHANGED), CASE WHEN retired THEN 1 ELSE weight END)
    WHERE node = $1
)
UPDATE cluster SET map_version = take_ids(1)

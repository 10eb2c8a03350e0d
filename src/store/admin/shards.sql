-- name: shards_set_weight
UPDATE servers SET weight = $2 WHERE node = $1

-- name: shards_retire_server
-- A process may not have read the server's log to its end, so all are made to start afresh.
WITH marked AS MATERIALIZED (
    SELECT take_ids(1) AS id
), retired AS (
    UPDATE servers SET retired = true, conninfo = NULL WHERE node = $1
), cut AS (
    UPDATE server SET log_floor = id FROM marked
)
UPDATE cluster SET map_version = marked.id FROM marked

-- name: shards_find_faults
-- $1 and $2 are the cluster and the node that this server should be, and $3 its shards.
SELECT 'is another database than the one in the shard map'
FROM server WHERE (cluster, node) <> ($1, $2)
UNION ALL
SELECT CASE WHEN shard IS NULL THEN format('does not own shard %s, which the map gives it', mapped)
            ELSE format('owns shard %s, which the map gives to another', shard) END
FROM (SELECT shard, NULL AS mapped FROM local_shards WHERE shard <> ALL ($3)
      UNION ALL
      SELECT NULL, mapped FROM unnest($3) AS mapped WHERE mapped NOT IN (TABLE local_shards)) AS odd
UNION ALL
SELECT format('has rows of shard %s, which it does not own', shard)
FROM (TABLE foreign_shards UNION ALL SELECT stray_shards()) AS stray
UNION ALL
SELECT format('still has the %s %s of a move', kind, name)
FROM (SELECT 'slot', slot_name FROM pg_replication_slots WHERE database = current_database()
      UNION ALL SELECT 'publication', pubname FROM pg_publication
      UNION ALL SELECT 'subscription', subname FROM pg_subscription) AS leftover(kind, name)
WHERE starts_with(name, format('feedd_%s_', to_hex($1)))

-- name: shards_find_miscounts
SELECT format('has users in shard %s whose counts differ from their posts and relations', shard)
FROM local_shards AS owned,
LATERAL (SELECT coalesce(sum(posts), 0), coalesce(sum(following), 0), coalesce(sum(followers), 0)
         FROM users WHERE shard = owned.shard) AS counted(posts, following, followers),
LATERAL (SELECT count(*) FILTER (WHERE following > 0), count(*) FILTER (WHERE followed > 0)
         FROM relations WHERE shard = owned.shard) AS related(following, followers)
WHERE (counted.following, counted.followers) <> (related.following, related.followers)
   OR counted.posts <> (SELECT count(*) FROM author_posts WHERE shard = owned.shard)

-- name: read_tick
-- One statement, and so one snapshot.
SELECT server.cluster, server.node, server.schema_version,
       greatest(server.map_version, cluster.map_version), clock.last_id,
       (SELECT min(id) FROM outbox WHERE id > $2 AND NOT set_aside), pg_stat_get_live_tuples('outbox'::regclass),
       server.log_floor,
       server.map_version, log.*,
       (SELECT NOT is_recent(noted_at, :PENDING_MS * interval '1 ms')
        FROM pending_changes ORDER BY serial LIMIT 1),
       (SELECT string_agg(int8send(actor) || int8send(coalesce(subject, actor)), '')
        FROM (SELECT actor, subject FROM outbox WHERE marked_stale LIMIT $4) AS marked),
       current_setting('fsync')::bool, EXISTS (SELECT FROM lagging_listeners()),
       CASE WHEN cluster.home_instance = this_instance() THEN cluster.namespace END,
       cluster.epoch, cluster.catch_up_request, newest.version, newest.live::text
FROM server
CROSS JOIN clock
CROSS JOIN (
    SELECT string_agg(CASE kind WHEN :CHANGE_SEVERAL THEN sources
                      ELSE int8send(kind) || int8send(author) || int8send(post) || coalesce(sources, '') END, ''),
           string_agg(subtotals, ''), string_agg(reader_changes, '')
    FROM (SELECT * FROM changes WHERE position > $1 ORDER BY position) AS entries
) AS log(changes, subtotals, reader_changes)
LEFT JOIN cluster ON true
LEFT JOIN (
    SELECT version, live FROM settings WHERE version > $3 ORDER BY version DESC LIMIT 1
) AS newest ON true

-- name: read_schema_version
-- Suits every version of the schema, which a tick need not.
SELECT schema_version FROM server

-- name: read_snapshot
SELECT (SELECT string_agg(int8send(author) || int8send(id), '')
        FROM ((SELECT author, id FROM author_posts
               WHERE pulled AND shard_of(author) NOT IN (TABLE foreign_shards) ORDER BY id DESC LIMIT $1)
              UNION ALL
              (SELECT source, id FROM source_posts
               WHERE source <> 0 AND shard_of(author) NOT IN (TABLE foreign_shards) ORDER BY id DESC LIMIT $1)
              ORDER BY id DESC LIMIT $1) AS newest),
       (SELECT string_agg(int8send(number) || int8send(state::int8), '')
        FROM users WHERE state IN (:USER_SUSPENDED, :USER_ERASING)
          AND shard NOT IN (TABLE foreign_shards)),
       (SELECT position FROM releases WHERE position > 0 ORDER BY position DESC LIMIT 1)

-- name: replay_changes
SELECT log_floor > $1,
       (SELECT string_agg(int8send(kind) || int8send(author) || int8send(post) || coalesce(sources, ''), '')
        FROM (SELECT kind, author, post, sources FROM changes
              WHERE kind IN (:CHANGE_BODY, :CHANGE_RELATIONS, :CHANGE_AUTHOR_LOST, :CHANGE_RESTRICTED)
                AND position > $1 AND (kind IN (:CHANGE_BODY, :CHANGE_RESTRICTED) OR author = $2)
              ORDER BY position LIMIT $3) AS log)
FROM server

-- name: raise_clock_of_server
SELECT raise_clock($1)

-- name: witness_time
UPDATE clock SET witnessed_ms = witnessed(witnessed_ms, $1) WHERE (SELECT commit_lazily())

-- name: log_pending_changes
SELECT log_pending_changes() WHERE $1 IS NOT NULL

-- name: sweep
SELECT sweep(), commit_lazily()

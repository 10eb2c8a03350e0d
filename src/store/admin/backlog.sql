-- name: backlog_read
-- An erasure, a recount and an import count as one row each.
SELECT count(*) FILTER (WHERE NOT set_aside), min(id) FILTER (WHERE NOT set_aside), now_ms(),
       count(*) FILTER (WHERE attempts >= $2), count(*) FILTER (WHERE marked_stale),
       (SELECT count(*) FROM local_shards), (SELECT last_id FROM clock),
       (SELECT count(*) FROM migration_tasks), count(*) FILTER (WHERE set_aside),
       (SELECT count(*) FROM queued_work() AS since WHERE since <= $1)
FROM (SELECT id, attempts, marked_stale, set_aside FROM outbox
      UNION ALL SELECT erased_at, 0, false, false FROM users
      WHERE state = :USER_ERASING AND shard NOT IN (TABLE foreign_shards)
      UNION ALL SELECT since, 0, false, false FROM pending_recounts WHERE shard NOT IN (TABLE foreign_shards)
      UNION ALL SELECT id, 0, false, false FROM imports) AS open
WHERE id <= $1

-- name: backlog_raise_clock
SELECT raise_clock($1)

-- name: backlog_read
SELECT count(*), min(id), now_ms(), count(*) FILTER (WHERE attempts >= $2),
       count(*) FILTER (WHERE marked), (SELECT count(*) FROM owned_shards), (SELECT last FROM clock)
FROM outbox
WHERE id <= $1

-- name: backlog_raise_clock
SELECT raise_clock($1)

-- name: process_list_read
SELECT id, role, host, pid, version, url, fingerprints::text,
       (date_part('epoch', started_at) * 1000)::int8, settings_version, settled,
       recent_ms, recent_pages, recent_posts
FROM processes
WHERE is_recent(seen_at, '3 seconds')
ORDER BY role, host, pid

-- name: process_list_request_catch_up
UPDATE cluster SET catch_up_request = catch_up_request + 1 RETURNING catch_up_request

-- name: process_list_find_late
-- Nobody could report while this server was down, so silence counts only from its start.
SELECT role, pid, host
FROM processes
WHERE catch_up_request < $1
  AND (is_recent(seen_at, '3 seconds') OR is_recent(pg_postmaster_start_time(), '3 seconds'))
LIMIT 1

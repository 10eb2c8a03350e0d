-- name: report_process
WITH forgotten AS (
    DELETE FROM processes WHERE id = ANY (ARRAY(
        SELECT id FROM processes WHERE NOT is_recent(seen_at, '10 minutes') AND id <> $1
        FOR UPDATE SKIP LOCKED))
)
INSERT INTO processes (id, role, host, pid, version, url, fingerprints, settings_version, settled,
                       catch_up_request, recent_ms, recent_pages, recent_posts, shard_calls)
SELECT $1, $2, $3, $4, $5, $6, $7::jsonb, $8, $9, $10, $11, $12, $13, $14 WHERE commit_lazily()
ON CONFLICT (id) DO UPDATE
SET seen_at = now(), settings_version = $8, settled = $9, catch_up_request = $10,
    recent_ms = $11, recent_pages = $12, recent_posts = $13, shard_calls = $14

-- name: sign_off
DELETE FROM processes WHERE id = $1

-- A row that is due over an hour ahead was written before the wall clock was set back.

-- name: read_webhook
SELECT delivered, floor, failures, due_at NOT BETWEEN now() AND now() + interval '1 hour', now_ms(), last_error
FROM event_log

-- name: claim_webhook
UPDATE event_log SET lease = lease + 1, due_at = now() + interval '5 seconds'
WHERE delivered = $1 AND due_at NOT BETWEEN now() AND now() + interval '1 hour' AND (SELECT commit_lazily())
RETURNING lease

-- name: advance_webhook
UPDATE event_log
SET delivered = $2, due_at = now() + $3 * interval '1 ms', failures = $4,
    last_error = CASE WHEN $4 > 0 THEN coalesce($5, last_error) END
WHERE lease = $1 AND (SELECT commit_lazily())
RETURNING true

-- name: replay_webhook
UPDATE event_log SET delivered = $1, lease = lease + 1, due_at = now(), failures = 0, last_error = NULL

-- name: snapshot_limit_fence
-- The server lowers the fence by itself if `feedctl` stalls.
SELECT set_config('lock_timeout', '200ms', false), set_config('idle_session_timeout', '1s', false)

-- name: snapshot_raise_fence
SELECT pg_advisory_lock(fence())

-- name: snapshot_lower_fence
SELECT pg_advisory_unlock(fence())

-- name: snapshot_begin
BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY

-- name: snapshot_export
SELECT pg_export_snapshot()

-- name: snapshot_end
ROLLBACK

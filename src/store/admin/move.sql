-- name: move_record
INSERT INTO move (version, source, target, shards) VALUES (take_ids(1), $1, $2, $3)

-- name: move_record_subscription
UPDATE move SET subscription = $1

-- name: move_delete
DELETE FROM move

-- name: move_publish
SELECT publish_shards($1, $2)

-- name: move_create_slot
SELECT pg_create_logical_replication_slot($1, 'pgoutput')

-- name: move_subscribe
SELECT subscribe_to_shards($1, $2, $3)

-- name: move_start_copying
SELECT start_copying($1)

-- name: move_read_progress
SELECT bool_and(subenabled), count(*) FILTER (WHERE srsubstate = 'r'), count(*),
       (SELECT sum(tuples_processed)::int8 FROM pg_stat_progress_copy
        WHERE datname = current_database() AND type = 'CALLBACK'),
       (SELECT max(received_lsn - '0/0')::int8 FROM pg_stat_subscription WHERE subname = $1)
FROM pg_subscription JOIN pg_subscription_rel ON srsubid = oid
WHERE subname = $1

-- name: move_send_barrier
INSERT INTO move_barriers SELECT coalesce(max(barrier), 0) + 1 FROM move_barriers RETURNING barrier

-- name: move_take_barrier
-- Deleting it waits for the disk, and so makes all that came before it durable.
DELETE FROM move_barriers WHERE barrier = $1 RETURNING barrier

-- name: move_limit_fence
-- The server lowers the fence by itself if `feedctl` stalls.
SELECT set_config('lock_timeout', '200ms', false), set_config('idle_session_timeout', '500ms', false)

-- name: move_raise_fence
SELECT pg_advisory_lock(fence())

-- name: move_begin_snapshot
BEGIN ISOLATION LEVEL REPEATABLE READ

-- name: move_ping
SELECT 1

-- name: move_end_snapshot
COMMIT

-- name: move_sum
SELECT * FROM sum_shards($1)

-- name: move_hand_over
SELECT hand_over($1, $2, $3)

-- name: move_stop_publishing
SELECT stop_publishing($1, $2)

-- name: move_unsubscribe
SELECT unsubscribe($1)

-- name: move_remove_foreign_shard
SELECT remove_foreign_shard()

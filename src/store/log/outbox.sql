-- Statements that change several rows take them in order of id, so that they cannot deadlock.

-- name: load_outbox
SELECT place, kind, id, actor, actor_name, attempts, key, text, data, reply_to, repost_of, push,
       subject, subject_name, id, coalesce(following, -1), blocking, last_block,
       id, turn, actor, next_since, next_follower, request_id
FROM unnest($1) WITH ORDINALITY AS q(wanted, place),
LATERAL (SELECT * FROM outbox WHERE id = q.wanted OFFSET 0) AS outbox

-- name: claim_outbox
UPDATE outbox SET turn = outbox.turn + 1, due_at = now() + interval '5 seconds'
FROM (SELECT * FROM unnest($1, $2) WITH ORDINALITY AS q(id, turn, place) ORDER BY id) AS q
WHERE outbox.id = ANY (ARRAY[q.id]) AND outbox.turn = q.turn AND (SELECT commit_lazily())
RETURNING place, outbox.id, outbox.turn, actor, next_since, next_follower, request_id

-- name: claim_overdue
-- A row that is due far ahead was written before the wall clock was set back.
WITH claimed AS (
    UPDATE outbox
    SET turn = turn + 1, attempts = attempts + 1, due_at = now() + interval '5 seconds'
    WHERE id = ANY (ARRAY(
        SELECT id FROM outbox WHERE due_at NOT BETWEEN now() AND now() + interval '8 seconds'
        ORDER BY id LIMIT $1 FOR UPDATE SKIP LOCKED))
    RETURNING id
)
SELECT string_agg(int8send(id), '') FROM claimed

-- name: advance_outbox
UPDATE outbox
SET next_since = since, next_follower = follower, attempts = 0,
    due_at = now() + CASE WHEN for_relay = 0 THEN interval '5 seconds' ELSE interval '0' END
FROM (SELECT * FROM unnest($1, $2, $3, $4, $5) AS q(id, turn, since, follower, for_relay)
      ORDER BY id) AS q
WHERE outbox.id = ANY (ARRAY[q.id]) AND outbox.turn = q.turn AND (SELECT commit_lazily())

-- name: mark_outbox
UPDATE outbox SET marked = true WHERE id = ANY ($1)

-- name: retire_outbox
DELETE FROM outbox WHERE id = ANY ($1) AND (SELECT commit_lazily())

-- name: mark_posts_pulled
SELECT mark_posts_pulled($1, $2)

-- name: retire_as_pulled
SELECT retire_as_pulled($1)

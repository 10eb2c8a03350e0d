-- Statements that change several rows take them in order of id, so that they cannot deadlock.

-- name: load_outbox
SELECT ordinal, kind, id, actor, actor_name, attempts, set_aside, key, text, data, reply_to, repost_of,
       traits, push,
       subject, subject_name, id, coalesce(following, :RELATION_NEVER_SET), blocking, last_block,
       id, lease, actor, next_since, next_follower, request_id
FROM unnest($1) WITH ORDINALITY AS q(wanted, ordinal),
LATERAL (SELECT * FROM outbox WHERE id = q.wanted OFFSET 0) AS outbox

-- name: claim_outbox
UPDATE outbox SET lease = outbox.lease + 1, due_at = now() + interval '5 seconds'
FROM (SELECT * FROM unnest($1, $2) WITH ORDINALITY AS q(id, lease, ordinal) ORDER BY id) AS q
WHERE outbox.id = ANY (ARRAY[q.id]) AND outbox.lease = q.lease AND (SELECT commit_lazily())
RETURNING ordinal, outbox.id, outbox.lease, actor, next_since, next_follower, request_id

-- name: claim_overdue
-- A row that is due far ahead was written before the wall clock was set back.
WITH claimed AS (
    UPDATE outbox
    SET lease = lease + 1, attempts = attempts + 1, due_at = now() + interval '5 seconds'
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
FROM (SELECT * FROM unnest($1, $2, $3, $4, $5) AS q(id, lease, since, follower, for_relay)
      ORDER BY id) AS q
WHERE outbox.id = ANY (ARRAY[q.id]) AND outbox.lease = q.lease AND (SELECT commit_lazily())

-- name: mark_outbox
UPDATE outbox SET marked_stale = true WHERE id = ANY ($1)

-- name: set_outbox_aside
UPDATE outbox SET set_aside = true, marked_stale = true WHERE id = ANY ($1)

-- name: complete_outbox
DELETE FROM outbox WHERE id = ANY ($1) AND (SELECT commit_lazily())

-- name: demote_posts
SELECT demote_posts($1, $2)

-- name: complete_as_pulled
SELECT complete_as_pulled($1)

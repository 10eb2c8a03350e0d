-- name: claim_causes
SELECT shard, since, serial, noted_us, is_repeat, causes FROM claim_causes($1, $2)

-- name: complete_causes
SELECT complete_causes($1, $2, $3)

-- name: load_authors
SELECT ordinal, author
FROM unnest($1, $2) WITH ORDINALITY AS q(shard, post, ordinal),
LATERAL (SELECT author FROM posts WHERE (shard, id) = (q.shard, q.post) OFFSET 0) AS body

-- name: deliver_news
SELECT deliver_news($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)

-- name: commit_app_notifications
SELECT ordinal, outcome, (stored).type, (stored).recipient, (stored).subject, (stored).actor, (stored).id
FROM commit_app_notifications($1, $2, $3, $4, $5, $6, $7, $8, $9)

-- name: sweep_notifications
SELECT sweep_notifications($1)

-- name: forget_app_actor
SELECT true WHERE forget_app_actor($1, $2)

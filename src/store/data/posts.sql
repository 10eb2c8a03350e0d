-- name: commit_posts
SELECT * FROM commit_posts($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)

-- name: commit_deletions
SELECT * FROM commit_deletions($1, $2, $3)

-- name: commit_detachments
SELECT * FROM commit_detachments($1, $2)

-- name: find_keys
SELECT q.ordinal, live.id
FROM unnest($1, $2) WITH ORDINALITY AS q(author, key, ordinal),
LATERAL (SELECT * FROM post_keys
         WHERE (shard, author, key) = (shard_of(q.author), q.author, q.key) OFFSET 0) AS known,
LATERAL (SELECT id FROM author_posts
         WHERE (shard, author, id) = (known.shard, known.author, known.post) OFFSET 0) AS live

-- name: load_pulled
SELECT ordinal, pulled
FROM unnest($1, $2) WITH ORDINALITY AS q(author, id, ordinal),
LATERAL (SELECT pulled FROM author_posts
         WHERE (shard, author, id) = (shard_of(q.author), q.author, q.id) OFFSET 0) AS stored

-- name: copy_hidings
SELECT copy_hidings($1, $2, $3)

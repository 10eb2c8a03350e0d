-- name: commit_posts
SELECT * FROM commit_posts($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)

-- name: commit_deletions
SELECT * FROM commit_deletions($1, $2, $3)

-- name: find_keys
SELECT q.place, live.id
FROM unnest($1, $2) WITH ORDINALITY AS q(author, key, place)
JOIN post_keys AS known ON (known.shard, known.author, known.key) = (shard_of(q.author), q.author, q.key)
JOIN author_posts AS live ON (live.shard, live.author, live.id) = (known.shard, known.author, known.post)

-- name: load_pulled
SELECT place, pulled
FROM unnest($1, $2) WITH ORDINALITY AS q(author, id, place)
JOIN author_posts AS stored ON (shard, stored.author, stored.id) = (shard_of(q.author), q.author, q.id)

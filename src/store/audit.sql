-- name: audit_name
SELECT name FROM users WHERE (shard, number) = (shard_of($1), $1)

-- name: audit_authors
SELECT $1
UNION
SELECT other FROM relations
WHERE (shard, owner) = (shard_of($1), $1) AND following > 0
  AND coalesce(muting, 0) = 0 AND coalesce(blocking, 0) = 0 AND coalesce(blocked, 0) = 0

-- name: audit_posts
SELECT post.id
FROM unnest($1) AS followed(author),
LATERAL (SELECT id FROM author_posts
         WHERE (shard, author) = (shard_of(followed.author), followed.author) AND id <= $2
         ORDER BY id DESC LIMIT $3) AS post
ORDER BY post.id DESC
LIMIT $3

-- name: audit_last_change
SELECT max(greatest(version, mirror_last_block))
FROM relations
WHERE (shard, owner) = (shard_of($1), $1)

-- name: reference_name
SELECT name FROM users WHERE (shard, number) = (shard_of($1), $1)

-- name: reference_authors
SELECT $1
UNION
SELECT other FROM relations
WHERE (shard, owner) = (shard_of($1), $1) AND following > 0
  AND coalesce(muting, 0) = 0 AND coalesce(blocking, 0) = 0 AND coalesce(blocked, 0) = 0

-- name: reference_sources
SELECT target FROM entries
WHERE (shard, owner) = (shard_of($1), $1) AND collection IN (:COLLECTION_TOPICS, :COLLECTION_GROUPS) AND since > 0

-- name: reference_members
SELECT target FROM entries
WHERE (shard, owner, tag) = (shard_of($1), $1, $2) AND collection = :COLLECTION_LIST_MEMBERS AND since > 0

-- name: reference_public_posts
SELECT id FROM author_posts
WHERE reply_to IS NULL AND NOT plain AND NOT unlisted AND id <= $1 AND shard NOT IN (TABLE foreign_shards)
ORDER BY id DESC LIMIT $2

-- name: reference_muted_words
SELECT name FROM entries
WHERE (shard, owner) = (shard_of($1), $1) AND collection = :COLLECTION_MUTED_WORDS AND since > 0

-- name: reference_source_posts
SELECT DISTINCT id FROM source_posts
WHERE source = ANY ($1) AND source + 0 <> 0 AND id <= $2 AND shard NOT IN (TABLE foreign_shards)
ORDER BY id DESC LIMIT $3

-- name: reference_posts
SELECT post.id
FROM unnest($1) AS followed(author),
LATERAL (SELECT id FROM author_posts
         WHERE (shard, author) = (shard_of(followed.author), followed.author) AND id <= $2
           AND NOT unlisted
         ORDER BY id DESC LIMIT $3) AS post
WHERE NOT EXISTS (SELECT FROM users
                  WHERE (shard, number) = (shard_of(followed.author), followed.author)
                    AND state <> :USER_ACTIVE)
ORDER BY post.id DESC
LIMIT $3

-- name: reference_last_change
SELECT greatest((SELECT max(greatest(version, mirror_last_block)) FROM relations
                 WHERE (shard, owner) = (shard_of($1), $1)),
                (SELECT max(position) FROM changes
                 WHERE kind IN (:CHANGE_RELATIONS, :CHANGE_AUTHOR_LOST) AND author = $1))

-- name: reference_account_status
SELECT state <> :USER_ACTIVE, private FROM users WHERE (shard, number) = (shard_of($1), $1)

-- name: reference_special_posts
-- Those of some posts that their author's row does not decide on alone, or all of them with $3.
SELECT id
FROM unnest($1, $2) AS q(shard, post),
LATERAL (SELECT * FROM posts WHERE (shard, id) = (q.shard, q.post) OFFSET 0) AS body
WHERE $3 OR hidden OR num_nonnulls(reply_to, repost_of, root_author, traits) > 0

-- name: reference_relation
SELECT greatest(muting, blocking, blocked) > 0, following > 0
FROM relations WHERE (shard, owner, other) = (shard_of($1), $1, $2)

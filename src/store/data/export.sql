-- Each lists the next $3 rows of the user $1, after the key $2. Rows that are not exported, such as
-- likes that have ended, are listed too, so that no statement searches through all that a user has.

-- name: export_posts
SELECT id FROM author_posts
WHERE (shard, author) = (shard_of($1), $1) AND id > $2 ORDER BY id LIMIT $3

-- name: export_likes
SELECT post, since FROM likes
WHERE (shard, liker) = (shard_of($1), $1) AND post > $2 ORDER BY post LIMIT $3

-- name: export_relations
SELECT other, following, muting, blocking, followed, mute_until_ms FROM relations
WHERE (shard, owner) = (shard_of($1), $1) AND other > $2 ORDER BY other LIMIT $3

-- name: export_keys
-- The keys that imports make up begin with a space, and so lie below all of the app's.
SELECT key, (SELECT id FROM author_posts
             WHERE (shard, author, id) = (known.shard, known.author, known.post))
FROM post_keys AS known
WHERE (shard, author) = (shard_of($1), $1) AND key > $2 AND key >= '!' ORDER BY key LIMIT $3

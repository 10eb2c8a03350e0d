-- Each lists up to $3 of what the user $1 has, after the key $2.

-- name: export_posts
SELECT id FROM author_posts
WHERE (shard, author) = (shard_of($1), $1) AND id > $2 ORDER BY id LIMIT $3

-- name: export_likes
SELECT post, since / 1000 FROM likes
WHERE (shard, liker) = (shard_of($1), $1) AND post > $2 AND since > 0 ORDER BY post LIMIT $3

-- name: export_relations
SELECT other, following, muting, blocking, followed FROM relations
WHERE (shard, owner) = (shard_of($1), $1) AND other > $2
  AND greatest(following, muting, blocking, followed) > 0
ORDER BY other LIMIT $3

-- name: export_deleted_keys
SELECT key FROM post_keys AS known
WHERE (shard, author) = (shard_of($1), $1) AND key > $2 AND key NOT LIKE ' %'
  AND NOT EXISTS (SELECT FROM author_posts
                  WHERE (shard, author, id) = (known.shard, known.author, known.post))
ORDER BY key LIMIT $3

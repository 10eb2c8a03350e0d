-- A walk lists up to $4 rows of shard $1 after the key $2, $3. Each row is a key of two numbers and
-- one value. A probe gives the value of the other half for those keys that have one.

-- name: walk_index
SELECT author, id, 0::int8 FROM author_posts
WHERE shard = $1 AND (author, id) > ($2, $3) ORDER BY author, id LIMIT $4

-- name: probe_bodies
SELECT ordinal, (author_name IS NOT NULL)::int4
FROM unnest($1, $2, $3, $4) AS q(ordinal, shard, author, id),
LATERAL (SELECT * FROM posts WHERE (shard, id) = (q.shard, q.id) OFFSET 0) AS body

-- name: walk_bodies
SELECT author, id, 0::int8 FROM posts
WHERE shard = $1 AND id > $3 AND $2 IS NOT NULL AND author_name IS NOT NULL ORDER BY id LIMIT $4

-- name: probe_index
SELECT ordinal, 1
FROM unnest($1, $2, $3, $4) AS q(ordinal, shard, author, id),
LATERAL (SELECT FROM author_posts WHERE (shard, author, id) = (q.shard, q.author, q.id) OFFSET 0) AS entry

-- name: walk_relations
SELECT owner, other,
       hash_array_extended(ARRAY[coalesce(following, 0), coalesce(blocking, 0), coalesce(followed, 0),
                                 coalesce(blocked, 0)], 0)
FROM relations
WHERE shard = $1 AND (owner, other) > ($2, $3)
  AND greatest(following, blocking, followed, blocked, version, mirror_version) > 0
ORDER BY owner, other LIMIT $4

-- name: probe_mirrors
SELECT ordinal,
       hash_array_extended(ARRAY[coalesce(followed, 0), coalesce(blocked, 0), coalesce(following, 0),
                                 coalesce(blocking, 0)], 0)
FROM unnest($1, $2, $3, $4) AS q(ordinal, shard, other, owner) LEFT JOIN relations USING (shard, owner, other)

-- name: load_bodies
SELECT ordinal, id, author, created_ms, edited_ms, hidden, counted, author_name, key, text, data,
       reply_to, repost_of
FROM unnest($1, $2) WITH ORDINALITY AS q(shard, post, ordinal),
LATERAL (SELECT * FROM posts WHERE (shard, id) = (q.shard, q.post) OFFSET 0) AS body

-- name: write_bodies
SELECT write_bodies($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)

-- name: tombstone_bodies
SELECT tombstone_bodies($1, $2, $3)

-- name: edit_bodies
SELECT ordinal, (body).id, (body).author, (body).created_ms, (body).edited_ms, (body).hidden,
       (body).counted, (body).author_name, (body).key, (body).text, (body).data, (body).reply_to,
       (body).repost_of
FROM edit_bodies($1, $2, $3, $4, $5)

-- name: enable_counts
SELECT enable_counts($1, $2)

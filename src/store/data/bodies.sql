-- name: load_bodies
SELECT ordinal, id, author, created_ms, edited_ms, hidden, author_name, key, text, data,
       reply_to, repost_of, traits::text, meta, parent_author, root_author, root, is_restricted,
       depends_on IS NOT NULL
FROM unnest($1, $2) WITH ORDINALITY AS q(shard, post, ordinal),
LATERAL (SELECT * FROM posts WHERE (shard, id) = (q.shard, q.post) OFFSET 0) AS body

-- name: load_posts
-- Every server answers for every post: with its share of the counts, and with the body if it has it.
SELECT ordinal, (SELECT node FROM server), total.*, tallied, id, author, created_ms, edited_ms, hidden,
       author_name, key, text, data, reply_to, repost_of, traits::text, meta, parent_author, root_author,
       root, is_restricted, depends_on IS NOT NULL
FROM unnest($1, $2) WITH ORDINALITY AS q(shard, post, ordinal)
CROSS JOIN LATERAL (SELECT sum(likes)::int8, sum(replies)::int8, sum(reposts)::int8 FROM counts
                    WHERE post = q.post AND shard NOT IN (TABLE foreign_shards)) AS total
CROSS JOIN packed_tallies(q.post) AS tallied
LEFT JOIN LATERAL (SELECT * FROM posts WHERE (shard, id) = (q.shard, q.post)
                     AND shard NOT IN (TABLE foreign_shards) OFFSET 0) AS body ON true

-- name: write_bodies
SELECT write_bodies($1, without_bodies($1, $2), $3, $4, $5, $6, $7, $8, $9, NULL, $10)

-- name: store_links
SELECT store_links($1, $2, $3, $4, $5)

-- name: list_dependents
SELECT list_dependents($1, $2)

-- name: tombstone_bodies
SELECT tombstone_bodies($1, $2, $3)

-- name: edit_bodies
SELECT ordinal, outbox_id, is_too_large, is_refused, (body).id, (body).author, (body).created_ms,
       (body).edited_ms, (body).hidden, (body).author_name, (body).key, (body).text, (body).data,
       (body).reply_to, (body).repost_of, (body).traits::text, (body).meta, (body).parent_author,
       (body).root_author, (body).root, (body).is_restricted, (body).depends_on IS NOT NULL
FROM edit_bodies($1, $2, $3, $4, $5, $6, $7, $8)

-- name: detach_bodies
SELECT detach_bodies($1, $2)

-- name: forget_mentions
SELECT true WHERE forget_mentions($1, $2)

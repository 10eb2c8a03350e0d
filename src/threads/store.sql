-- name: list_children
-- A deleted reply has left the author index, but its body keeps the place for those below it. The body
-- of an old reply to a plain repost may still name that repost, so the index is needed too.
SELECT ordinal, list.*
FROM unnest($1, $2, $3) WITH ORDINALITY AS q(parent, first, most, ordinal),
LATERAL (
    SELECT string_agg(int8send(id), '')
    FROM ((SELECT id FROM author_posts
           WHERE reply_to = q.parent AND id >= q.first AND shard NOT IN (TABLE foreign_shards)
           ORDER BY id LIMIT q.most)
          UNION ALL
          (SELECT id FROM posts
           WHERE reply_to = q.parent AND id >= q.first AND traits -> 'detached' IS NULL
             AND shard NOT IN (TABLE foreign_shards)
           ORDER BY id LIMIT q.most)) AS oldest
) AS list

-- name: read_author_index
-- The newest $4 ids between $2 and $3 of the authors $1. One probe finds each author's newest. Only
-- the $4 best of those authors can matter, and only their posts from the last of these ids on.
WITH heads AS MATERIALIZED (
    SELECT q.author, newest.id
    FROM unnest($1) AS q(author),
    LATERAL (SELECT id FROM author_posts
             WHERE (shard, author) = (shard_of(q.author), q.author) AND id > $2 AND id < $3
             ORDER BY id DESC LIMIT 1) AS newest
    ORDER BY newest.id DESC LIMIT $4
)
SELECT string_agg(int8send(id), '')
FROM (
    SELECT recent.id
    FROM heads,
    LATERAL (SELECT id FROM author_posts
             WHERE (shard, author) = (shard_of(heads.author), heads.author) AND id <= heads.id
               AND id > (SELECT CASE WHEN count(*) = $4 THEN min(id) - 1 ELSE $2 END FROM heads)
             ORDER BY id DESC LIMIT $4) AS recent
    ORDER BY recent.id DESC LIMIT $4
) AS newest

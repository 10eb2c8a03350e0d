-- name: read_author_index
-- The newest $4 ids between $2 and $3 of the authors $1, newest first. One probe takes $5 ids from
-- each author. Only an author whose whole sample is among the best $4 needs a second.
WITH samples AS MATERIALIZED (
    SELECT q.author,
           ARRAY(SELECT id FROM author_posts
                 WHERE (shard, author) = (shard_of(q.author), q.author) AND id > $2 AND id < $3
                   AND NOT unlisted
                 ORDER BY id DESC LIMIT $5) AS ids
    FROM unnest($1) AS q(author)
), best AS MATERIALIZED (
    SELECT ids, coalesce(ids[$4], $2) AS bar
    FROM (SELECT ARRAY(SELECT unnest(ids) FROM samples ORDER BY 1 DESC LIMIT $4) OFFSET 0) AS top(ids)
)
SELECT string_agg(int8send(id), '')
FROM (
    SELECT unnest(ids) AS id FROM best
    UNION ALL
    SELECT more.id
    FROM best JOIN samples ON samples.ids[$5] > bar,
    LATERAL (SELECT id FROM author_posts
             WHERE (shard, author) = (shard_of(samples.author), samples.author)
               AND id > bar AND id < samples.ids[$5] AND NOT unlisted
             ORDER BY id DESC LIMIT $4) AS more
    ORDER BY id DESC LIMIT $4
) AS newest

-- name: read_author_index_forward
-- The same for the oldest ids, oldest first.
WITH samples AS MATERIALIZED (
    SELECT q.author,
           ARRAY(SELECT id FROM author_posts
                 WHERE (shard, author) = (shard_of(q.author), q.author) AND id > $2 AND id < $3
                   AND NOT unlisted
                 ORDER BY id LIMIT $5) AS ids
    FROM unnest($1) AS q(author)
), best AS MATERIALIZED (
    SELECT ids, coalesce(ids[$4], $3) AS bar
    FROM (SELECT ARRAY(SELECT unnest(ids) FROM samples ORDER BY 1 LIMIT $4) OFFSET 0) AS top(ids)
)
SELECT string_agg(int8send(id), '')
FROM (
    SELECT unnest(ids) AS id FROM best
    UNION ALL
    SELECT more.id
    FROM best JOIN samples ON samples.ids[$5] < bar,
    LATERAL (SELECT id FROM author_posts
             WHERE (shard, author) = (shard_of(samples.author), samples.author)
               AND id > samples.ids[$5] AND id < bar AND NOT unlisted
             ORDER BY id LIMIT $4) AS more
    ORDER BY id LIMIT $4
) AS oldest

-- name: read_replies
SELECT string_agg(int8send(id), '')
FROM (SELECT id FROM author_posts
      WHERE reply_to = $1 AND id > $2 AND id < $3 AND shard NOT IN (TABLE foreign_shards)
      ORDER BY id DESC LIMIT $4) AS newest

-- name: read_sources
-- A source may have any share of the best, and a reader has few, so each is probed in full.
SELECT string_agg(int8send(id), '')
FROM (SELECT DISTINCT id FROM unnest($1) AS q(source),
      LATERAL (SELECT id FROM source_posts
               WHERE source = q.source AND source + 0 <> 0 AND id > $2 AND id < $3
                 AND shard_of(author) NOT IN (TABLE foreign_shards)
               ORDER BY id DESC LIMIT $4) AS listed
      ORDER BY id DESC LIMIT $4) AS found

-- name: read_sources_forward
SELECT string_agg(int8send(id), '')
FROM (SELECT DISTINCT id FROM unnest($1) AS q(source),
      LATERAL (SELECT id FROM source_posts
               WHERE source = q.source AND source + 0 <> 0 AND id > $2 AND id < $3
                 AND shard_of(author) NOT IN (TABLE foreign_shards)
               ORDER BY id LIMIT $4) AS listed
      ORDER BY id LIMIT $4) AS found

-- name: read_public
SELECT string_agg(int8send(id), '')
FROM (SELECT id FROM author_posts
      WHERE reply_to IS NULL AND NOT plain AND NOT unlisted AND $1 IS NOT NULL AND id > $2 AND id < $3
        AND shard_of(author) NOT IN (TABLE foreign_shards)
      ORDER BY id DESC LIMIT $4) AS found

-- name: read_public_forward
SELECT string_agg(int8send(id), '')
FROM (SELECT id FROM author_posts
      WHERE reply_to IS NULL AND NOT plain AND NOT unlisted AND $1 IS NOT NULL AND id > $2 AND id < $3
        AND shard_of(author) NOT IN (TABLE foreign_shards)
      ORDER BY id LIMIT $4) AS found

-- name: read_quotes
SELECT string_agg(int8send(id), '')
FROM (SELECT id FROM author_posts
      WHERE repost_of = -$1 AND NOT plain AND id > $2 AND id < $3 AND shard_of(author) NOT IN (TABLE foreign_shards)
      ORDER BY id DESC LIMIT $4) AS found

-- name: read_quotes_forward
SELECT string_agg(int8send(id), '')
FROM (SELECT id FROM author_posts
      WHERE repost_of = -$1 AND NOT plain AND id > $2 AND id < $3 AND shard_of(author) NOT IN (TABLE foreign_shards)
      ORDER BY id LIMIT $4) AS found

-- name: list_author_posts
SELECT ordinal, list.*
FROM unnest($1, $2, $3) WITH ORDINALITY AS q(author, top, most, ordinal),
LATERAL (
    SELECT string_agg(int8send(id), '')
    FROM (SELECT id FROM author_posts
          WHERE (shard, author) = (shard_of(q.author), q.author) AND id <= q.top AND NOT unlisted
          ORDER BY id DESC LIMIT q.most) AS newest
) AS list

-- name: list_group_posts
SELECT ordinal, list.*
FROM unnest($1, $2, $3) WITH ORDINALITY AS q(posts, comments, most, ordinal),
LATERAL (
    SELECT string_agg(int8send(author) || int8send(id), '')
    FROM (SELECT author, id FROM source_posts
          WHERE source IN (q.posts, q.comments) AND source + 0 <> 0
            AND shard_of(author) NOT IN (TABLE foreign_shards)
          ORDER BY source, id LIMIT q.most) AS some_of_them
) AS list

-- name: list_newest_replies
SELECT ordinal, list.*
FROM unnest($1, $2) WITH ORDINALITY AS q(post, most, ordinal),
LATERAL (
    SELECT string_agg(int8send(id), '')
    FROM (SELECT id FROM author_posts WHERE reply_to = q.post AND shard NOT IN (TABLE foreign_shards)
          ORDER BY id DESC LIMIT q.most) AS newest
) AS list

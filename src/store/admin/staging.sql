-- An import's temporary tables, on the home server. They go with the session, however it ends.

-- name: stage_follows
-- A name is NULL where an earlier row has had it.
SET work_mem = '64MB';
CREATE TEMP TABLE staged_follows (id int8, follower int8, followee int8, follower_name text,
                                  followee_name text);
COPY staged_follows FROM STDIN (FORMAT binary)

-- name: group_follows
-- A follow has a side in each user's row, and the first line that states it gives it its id. A side
-- is three numbers: other, following and followed. Sorting by the owner first is quicker than by both at once.
CREATE TEMP TABLE staged_users (owner int8, follows int8, follows_self bool, sides bytea);
ALTER TABLE staged_users ALTER sides SET STORAGE EXTERNAL;
SET enable_hashagg = off;
INSERT INTO staged_users
SELECT owner, count(following) FILTER (WHERE other <> owner), bool_or(other = owner),
       string_agg(int8send(other) || coalesce(int8send(following), '\x0000000000000000')
                  || coalesce(int8send(followed), '\x0000000000000000'), '')
           FILTER (WHERE other <> owner)
FROM (SELECT owner, other, min(following), min(followed)
      FROM (SELECT follower, followee, id, NULL FROM staged_follows
            UNION ALL SELECT followee, follower, NULL, id FROM staged_follows ORDER BY 1 OFFSET 0
      ) AS side(owner, other, following, followed)
      GROUP BY owner, other ORDER BY owner, other
) AS relation(owner, other, following, followed)
GROUP BY owner;
RESET enable_hashagg;
CREATE TEMP TABLE staged_names AS
SELECT owner, min(name) AS name
FROM (SELECT follower, follower_name FROM staged_follows WHERE follower_name IS NOT NULL
      UNION ALL SELECT followee, followee_name FROM staged_follows WHERE followee_name IS NOT NULL
) AS named(owner, name)
GROUP BY owner;
DROP TABLE staged_follows;
CREATE INDEX ON staged_users (owner);
ANALYZE staged_users (owner), staged_names (owner);
DECLARE staged CURSOR WITH HOLD FOR
SELECT owner, name, follows, follows_self FROM staged_users JOIN staged_names USING (owner)

-- name: read_staged_sides
SELECT sides FROM staged_users WHERE owner = $1

-- name: commit_staged_follows
-- A batch has about 4,000 sides of one shard, in the order of the primary key.
INSERT INTO import_batches (stage, shard, numbers, json)
SELECT :IMPORT_FOLLOWS, shard,
       string_agg(int8send(owner) || int8send(length(piece) / 24) || piece, '' ORDER BY owner, at),
       json_object_agg(owner, name)
FROM (SELECT shard_of(owner) AS shard, owner, name, sides,
             sum(length(sides)) OVER (PARTITION BY shard_of(owner) ORDER BY owner) - length(sides) AS start
      FROM staged_users JOIN staged_names USING (owner) WHERE sides IS NOT NULL) AS placed,
     generate_series(0, length(sides) - 1, 96000) AS at, substring(sides FROM at + 1 FOR 96000) AS piece
GROUP BY shard, (start + at) / 96000 ORDER BY shard, (start + at) / 96000;
CREATE TEMP TABLE staged_voids AS
SELECT :IMPORT_READERS AS stage, owner FROM staged_users WHERE follows > 0 LIMIT :STAGING_FEW_USERS + 1;

-- name: stage_records
-- `digest` says which post a line is, and `links` what it names. A deleted key has only the first.
-- The record of a part has its time as its `serial`, moved far below that of any post.
SET work_mem = '64MB';
CREATE TEMP TABLE staged_records (serial int8, line int8, pass int8, digest text, links text, record text);
CREATE TEMP TABLE staged_ids (serial int8, author int8, id int8, is_new int8, original int8,
                              original_author int8, key text, original_key text);
CREATE TEMP TABLE staged_posts (
    body_shard int8, id int8, author int8, reply_to int8, repost_of int8, parent_author int8, created_ms int8,
    edited_ms int8, hidden int8, restores int8, exported int8, plain int8,
    name text, stored_key text, key text, text text, data text, meta text, traits text);
COPY staged_records FROM STDIN (FORMAT binary)

-- name: list_staged_records
DECLARE staged CURSOR WITH HOLD FOR
SELECT serial, line, record FROM staged_records WHERE pass = $1 ORDER BY serial, line

-- name: list_staged_posts
-- With how many lines before it are the same post, the first of those, and whether its links differ.
-- A line that marks the key as deleted counts as one before it, with other links.
DECLARE staged CURSOR WITH HOLD FOR
SELECT serial, line, record, earlier, first_line, differs
FROM staged_records JOIN (
    SELECT serial, row_number() OVER same - 1, first_value(line) OVER same,
           links <> first_value(links) OVER same
    FROM staged_records WHERE digest <> '' WINDOW same AS (PARTITION BY digest COLLATE "C" ORDER BY pass, serial)
) AS repeats(serial, earlier, first_line, differs) USING (serial)
WHERE pass = $1
ORDER BY serial

-- name: stage_ids
-- Only a plain repost has an `original_key`, which is empty if it names its original by id.
COPY staged_ids FROM STDIN (FORMAT binary)

-- name: list_identified_posts
CREATE INDEX ON staged_records (serial);
CREATE INDEX ON staged_ids (author, key COLLATE "C") WHERE is_new > 0;
CREATE INDEX ON staged_ids (id) WHERE is_new > 0;
ANALYZE staged_records (serial), staged_ids;
DECLARE staged CURSOR WITH HOLD FOR
SELECT serial, line, record, key, id, is_new FROM staged_records JOIN staged_ids USING (serial)
ORDER BY serial

-- name: find_staged_posts
-- The new post that each name stands for, if there is one. A plain repost stands for its original, whose
-- name `is_final` only if the file has that too. After eight reposts, as in a circle, it is no post.
WITH RECURSIVE hop(ordinal, hops, id, author, key, is_final) AS (
    SELECT ordinal, 0, id, author, key, false FROM unnest($1, $2, $3) WITH ORDINALITY AS q(id, author, key, ordinal)
    WHERE id <> 0 OR key <> ''
    UNION ALL
    SELECT ordinal, hops + 1, CASE WHEN original_key IS NULL THEN found.id WHEN hops < 7 THEN original ELSE 0 END,
           original_author, coalesce(original_key, hop.key), original_key IS NULL OR hops = 7
    FROM hop, LATERAL (SELECT * FROM staged_ids WHERE is_new > 0 AND id = hop.id
                       UNION ALL
                       SELECT * FROM staged_ids
                       WHERE is_new > 0 AND author = hop.author AND key COLLATE "C" = hop.key LIMIT 1) AS found
    WHERE NOT is_final
)
SELECT DISTINCT ON (ordinal) ordinal, id, author, key, is_final FROM hop WHERE hops > 0 ORDER BY ordinal, hops DESC

-- name: stage_posts
COPY staged_posts FROM STDIN (FORMAT binary)

-- name: commit_staged_posts
-- A batch has about 1,000 posts of one shard, or fewer if they are long.
INSERT INTO import_batches (stage, shard, json)
SELECT :IMPORT_BODIES, body_shard, json_agg(body)
FROM (SELECT *, sum(octet_length(concat(text, data, meta, traits)) + 1200)
                    OVER (PARTITION BY body_shard ROWS UNBOUNDED PRECEDING) / 1500000 AS batch
      FROM staged_posts) AS placed,
     LATERAL (SELECT id, author, name AS author_name, key, text, data, meta, traits::json, created_ms,
                     nullif(edited_ms, 0) AS edited_ms, nullif(reply_to, 0) AS reply_to,
                     nullif(repost_of, 0) AS repost_of, nullif(parent_author, 0) AS parent_author,
                     hidden > 0 AS hidden, restores > 0 AS restores, exported > 0 AS exported) AS body
GROUP BY body_shard, batch;
INSERT INTO import_batches (stage, shard, json)
SELECT :IMPORT_POSTS, shard, json_agg(entry)
FROM (SELECT *, shard_of(author) AS shard,
             row_number() OVER (PARTITION BY shard_of(author) ORDER BY author) / 1000 AS batch
      FROM staged_posts) AS placed,
     LATERAL (SELECT id, author, name, stored_key AS key, traits::json, nullif(reply_to, 0) AS reply_to,
                     nullif(repost_of, 0) AS repost_of, hidden > 0 AS hidden, plain > 0 AS plain) AS entry
GROUP BY shard, batch;
CREATE TEMP TABLE staged_voids AS
SELECT DISTINCT :IMPORT_AUTHORS AS stage, author AS owner FROM staged_posts LIMIT :STAGING_FEW_USERS + 1;
-- No list tells whose timelines a topic or a group is in.
INSERT INTO staged_voids SELECT :IMPORT_AUTHORS, generate_series(0, :STAGING_FEW_USERS)
WHERE EXISTS (SELECT FROM staged_posts WHERE traits LIKE '%"sources":%');

-- name: commit_voids
-- It follows either of the other two, in their transaction.
INSERT INTO import_batches (stage, shard, numbers)
SELECT stage, 0, string_agg(int8send(owner), '')
FROM (SELECT *, row_number() OVER () / 100 AS batch, count(*) OVER () AS total FROM staged_voids) AS placed
WHERE total <= :STAGING_FEW_USERS GROUP BY stage, batch
UNION ALL
SELECT :IMPORT_EVERYONE, 0, NULL FROM staged_voids HAVING count(*) > :STAGING_FEW_USERS;
INSERT INTO imports SELECT last_id, clock_timestamp() + interval '3 seconds' FROM clock
WHERE EXISTS (SELECT FROM import_batches)

-- name: count_batches
SELECT count(*) FROM import_batches

-- name: lock_imports
SELECT pg_advisory_lock(hashtext('feedd.import'))

-- name: fetch_staged
FETCH 500 FROM staged

-- name: close_staged
CLOSE staged

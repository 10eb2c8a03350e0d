-- Bands are given as an array of the least followers of each, and answered by their ordinal from 0.

-- name: graph_bands
SELECT width_bucket(followers, $1) - 1, count(*), sum(followers)::int8, max(followers),
       sum(posts)::int8, sum(followers * posts)::int8, count(*) FILTER (WHERE following > 0)
FROM users WHERE shard NOT IN (TABLE foreign_shards)
GROUP BY 1

-- name: graph_recent_posts
-- Samples one author for every $2[band] stored posts, so whoever has that many is always counted,
-- and the others stand for those left out. A user's number is a hash, and serves as the dice.
WITH sample AS MATERIALIZED (
    SELECT band, followers, greatest(1, $2[band]::float8 / posts) AS weight,
           (SELECT count(*) FROM author_posts
            WHERE (shard, author) = (users.shard, users.number) AND id >= $3
              AND id % :ID_NODES < :ID_FIRST_IMPORT_NODE) AS counted
    FROM users, width_bucket(followers, $1) AS band
    WHERE abs(number >> 8) % $2[band] < posts AND shard NOT IN (TABLE foreign_shards)
)
SELECT band - 1, sum(counted)::int8, sum(counted * weight)::int8,
       sum(counted * weight * followers)::int8
FROM sample
GROUP BY band

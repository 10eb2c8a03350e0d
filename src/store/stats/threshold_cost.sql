-- name: threshold_cost
SELECT count(*) FILTER (WHERE followers >= $1),
       (sum(followers) FILTER (WHERE followers >= $1))::int8,
       sum(posts)::int8,
       (sum(followers * posts) FILTER (WHERE followers < $1))::int8
FROM users
WHERE (followers > 0 OR posts > 0) AND shard NOT IN (TABLE foreign_shards)

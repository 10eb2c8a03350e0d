-- name: list_releases
SELECT string_agg(int8send(-post), '') FROM (
    SELECT post FROM releases
    WHERE int8range(post, position) @> $2 AND position + 0 <= $3 AND post + 0 < $4 AND sources && $1
      AND shard NOT IN (TABLE foreign_shards)
    ORDER BY post + 0 DESC LIMIT $5) AS newest

-- name: reader_sample_pick
SELECT string_agg(int8send(number), '')
FROM (SELECT number FROM users WHERE following > 0 AND shard NOT IN (TABLE foreign_shards)
      ORDER BY shard, number LIMIT $1) AS picked

-- name: reader_sample_followees
SELECT q.ordinal, users.following,
       (SELECT string_agg(int8send(other), '')
        FROM (SELECT other FROM relations
              WHERE (shard, owner) = (users.shard, users.number) AND following > 0
              LIMIT $3) AS some_of_them)
FROM unnest($1, $2) AS q(ordinal, number),
LATERAL (SELECT * FROM users WHERE (shard, number) = (shard_of(q.number), q.number) OFFSET 0) AS users

-- name: reader_sample_bands
-- $3 is the least followers of each band, and a band is answered by its index from 0.
SELECT q.ordinal, width_bucket(followers, $3) - 1
FROM unnest($1, $2) AS q(ordinal, number),
LATERAL (SELECT * FROM users WHERE (shard, number) = (shard_of(q.number), q.number) OFFSET 0) AS users

-- name: load_profiles
SELECT place, name, followers, following, posts
FROM unnest($1) WITH ORDINALITY AS q(number, place)
JOIN users ON (shard, users.number) = (shard_of(q.number), q.number)

-- name: load_followees
SELECT place, name,
       (SELECT string_agg(int8send(other), '') FROM relations
        WHERE (shard, owner) = (users.shard, users.number)
          AND following > 0 AND coalesce(muting, 0) = 0)
FROM unnest($1) WITH ORDINALITY AS q(number, place)
JOIN users ON (shard, users.number) = (shard_of(q.number), q.number)

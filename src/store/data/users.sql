-- name: load_profiles
SELECT ordinal, name, followers, following, posts - hidden_posts, state, private, erased_at,
       uncounted_through
FROM unnest($1) WITH ORDINALITY AS q(number, ordinal),
LATERAL (SELECT * FROM users WHERE (shard, number) = (shard_of(q.number), q.number) OFFSET 0) AS users

-- name: load_follow_lists
SELECT ordinal, name, lists.*
FROM unnest($1) WITH ORDINALITY AS q(number, ordinal),
LATERAL (SELECT * FROM users WHERE (shard, number) = (shard_of(q.number), q.number) OFFSET 0) AS users,
LATERAL (
    SELECT string_agg(int8send(other), '') FILTER (WHERE following > 0 AND coalesce(muting, 0) = 0),
           string_agg(int8send(other), '') FILTER (WHERE following > 0 AND muting > 0),
           string_agg(int8send(other), '') FILTER (WHERE muting > 0),
           string_agg(int8send(other), '') FILTER (WHERE blocking > 0 OR blocked > 0)
    FROM relations
    WHERE (shard, owner) = (users.shard, users.number)
      AND (following > 0 OR muting > 0 OR blocking > 0 OR blocked > 0)
) AS lists

-- name: change_users
SELECT ordinal, outcome, (account).name, (account).followers, (account).following,
       (account).posts - (account).hidden_posts, (account).state, (account).private, (account).erased_at,
       (account).uncounted_through
FROM change_users($1, $2, $3, $4, $5)

-- name: load_uncounted_follows
SELECT ordinal, total.*
FROM unnest($1) WITH ORDINALITY AS q(number, ordinal),
LATERAL (SELECT sum(followers)::int8, sum(following)::int8 FROM uncounted_follows
         WHERE other = q.number AND shard NOT IN (TABLE foreign_shards)) AS total

-- name: advance_recounts
SELECT advance_recounts()

-- name: load_profiles
SELECT ordinal, name, followers, following, posts - hidden_posts, state, private, erased_at,
       uncounted_through
FROM unnest($1) WITH ORDINALITY AS q(number, ordinal),
LATERAL (SELECT * FROM users WHERE (shard, number) = (shard_of(q.number), q.number) OFFSET 0) AS users

-- name: load_accounts
SELECT ordinal, name, state, private, data, suspended_until_ms
FROM unnest($1) WITH ORDINALITY AS q(number, ordinal),
LATERAL (SELECT * FROM users WHERE (shard, number) = (shard_of(q.number), q.number) OFFSET 0) AS users

-- name: load_blocked
SELECT ordinal, (SELECT string_agg(int8send(other), '') FROM relations
                 WHERE (shard, owner) = (shard_of(q.number), q.number) AND blocking > 0)
FROM unnest($1) WITH ORDINALITY AS q(number, ordinal)

-- name: load_follow_lists
SELECT ordinal, name, lists.*, chosen.*
FROM unnest($1, $2) WITH ORDINALITY AS q(number, with_relations, ordinal),
LATERAL (SELECT * FROM users WHERE (shard, number) = (shard_of(q.number), q.number) OFFSET 0) AS users,
LATERAL (
    SELECT string_agg(int8send(other), '') FILTER (WHERE following > 0 AND coalesce(muting, 0) = 0),
           string_agg(int8send(other), '') FILTER (WHERE following > 0 AND muting > 0),
           string_agg(int8send(other), '') FILTER (WHERE muting > 0),
           string_agg(int8send(other), '') FILTER (WHERE blocking > 0 OR blocked > 0)
    FROM relations
    WHERE (shard, owner) = (users.shard, users.number)
      AND (following > 0 OR muting > 0 OR blocking > 0 OR blocked > 0) AND with_relations > 0
) AS lists,
LATERAL (
    SELECT string_agg(int8send(target), '') FILTER (WHERE collection <> :COLLECTION_MUTED_WORDS),
           string_agg(name, E'\n') FILTER (WHERE collection = :COLLECTION_MUTED_WORDS)
    FROM entries
    WHERE (shard, owner) = (users.shard, users.number) AND collection <= :COLLECTION_MUTED_WORDS AND since > 0
) AS chosen

-- name: change_users
SELECT ordinal, outcome, (account).name, (account).followers, (account).following,
       (account).posts - (account).hidden_posts, (account).state, (account).private, (account).erased_at,
       (account).uncounted_through
FROM change_users($1, $2, $3, $4, $6, $5, $7, $8)

-- name: lift_suspensions
SELECT ordinal, lift_suspension(whose) FROM unnest($1) WITH ORDINALITY AS q(whose, ordinal)

-- name: load_uncounted_follows
SELECT ordinal, total.*
FROM unnest($1) WITH ORDINALITY AS q(number, ordinal),
LATERAL (SELECT sum(followers)::int8, sum(following)::int8 FROM uncounted_follows
         WHERE other = q.number AND shard NOT IN (TABLE foreign_shards)) AS total

-- name: advance_recounts
SELECT advance_recounts()

-- name: change_relations
SELECT ordinal, outcome, (side).version, coalesce((side).following, :RELATION_NEVER_SET),
       (side).blocking, (side).last_block
FROM change_relations($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)

-- name: mirror_relations
SELECT ordinal, (side).version, coalesce((side).following, :RELATION_NEVER_SET), (side).blocking,
       (side).last_block
FROM mirror_relations($1, $2, $3, $4, $5, $6, $7)

-- name: load_relations
SELECT ordinal, following > 0, followed > 0, muting > 0, blocking > 0, blocked > 0
FROM unnest($1, $2) WITH ORDINALITY AS q(owner, other, ordinal),
LATERAL (SELECT * FROM relations
         WHERE (shard, owner, other) = (shard_of(q.owner), q.owner, q.other) OFFSET 0) AS relation

-- name: list_followers
-- Each list reads one row more than the limit. If it is there, the next page starts with it, and
-- its time is the lowest.
SELECT ordinal, q.most, list.*
FROM unnest($1, $2, $3, $4) WITH ORDINALITY AS q(owner, since, other, most, ordinal),
LATERAL (
    SELECT string_agg(int8send(other), ''), min(followed)
    FROM (SELECT other, followed FROM relations
          WHERE (shard, owner) = (shard_of(q.owner), q.owner) AND followed > 0
            AND (followed, other) <= (q.since, q.other)
          ORDER BY followed DESC, other DESC LIMIT q.most + 1) AS page
) AS list

-- name: list_following
SELECT ordinal, q.most, list.*
FROM unnest($1, $2, $3, $4) WITH ORDINALITY AS q(owner, since, other, most, ordinal),
LATERAL (
    SELECT string_agg(int8send(other), ''), min(following)
    FROM (SELECT other, following FROM relations
          WHERE (shard, owner) = (shard_of(q.owner), q.owner) AND following > 0
            AND (following, other) <= (q.since, q.other)
          ORDER BY following DESC, other DESC LIMIT q.most + 1) AS page
) AS list

-- name: list_mutes
SELECT ordinal, q.most, list.*
FROM unnest($1, $2, $3, $4) WITH ORDINALITY AS q(owner, since, other, most, ordinal),
LATERAL (
    SELECT string_agg(int8send(other), ''), min(muting)
    FROM (SELECT other, muting FROM relations
          WHERE (shard, owner) = (shard_of(q.owner), q.owner) AND muting > 0
            AND (muting, other) <= (q.since, q.other)
          ORDER BY muting DESC, other DESC LIMIT q.most + 1) AS page
) AS list

-- name: list_blocks
SELECT ordinal, q.most, list.*
FROM unnest($1, $2, $3, $4) WITH ORDINALITY AS q(owner, since, other, most, ordinal),
LATERAL (
    SELECT string_agg(int8send(other), ''), min(blocking)
    FROM (SELECT other, blocking FROM relations
          WHERE (shard, owner) = (shard_of(q.owner), q.owner) AND blocking > 0
            AND (blocking, other) <= (q.since, q.other)
          ORDER BY blocking DESC, other DESC LIMIT q.most + 1) AS page
) AS list

-- name: change_relations
SELECT ordinal, outcome, (side).version, coalesce((side).following, :RELATION_NEVER_SET),
       (side).blocking, (side).last_block
FROM change_relations($1, $2, $3, $4, $5, $6, $7, $8, $9)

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
-- Both lists read one row more than the limit. If it is there, the next page starts with it, and
-- its time is the lowest.
SELECT ordinal, q.most, list.*
FROM unnest($1, $2, $3, $4, $5) WITH ORDINALITY AS q(owner, kind, since, other, most, ordinal),
LATERAL (
    SELECT string_agg(int8send(other), ''), min(followed)
    FROM (SELECT other, followed FROM relations
          WHERE (shard, owner) = (shard_of(q.owner), q.owner) AND followed > 0
            AND (followed, other) <= (q.since, q.other)
          ORDER BY followed DESC, other DESC LIMIT q.most + 1) AS page
) AS list

-- name: list_own_relations
SELECT ordinal, q.most, list.*
FROM unnest($1, $2, $3, $4, $5) WITH ORDINALITY AS q(owner, kind, since, other, most, ordinal),
LATERAL (
    SELECT string_agg(int8send(other), ''), min(began)
    FROM (SELECT other, began
          FROM relations,
               LATERAL (SELECT (ARRAY[following, muting, blocking])[q.kind]) AS flag(began)
          WHERE (shard, owner) = (shard_of(q.owner), q.owner)
            AND (following > 0 OR muting > 0 OR blocking > 0)
            AND began > 0 AND (began, other) <= (q.since, q.other)
          ORDER BY began DESC, other DESC LIMIT q.most + 1) AS page
) AS list

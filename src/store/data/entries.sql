-- name: change_entries
SELECT * FROM change_entries($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)

-- name: has_entries
SELECT ordinal, since > 0
FROM unnest($1, $2, $3) WITH ORDINALITY AS q(owner, collection, target, ordinal),
LATERAL (SELECT since FROM entries
         WHERE (shard, owner, collection, tag, target) = (shard_of(q.owner), q.owner, q.collection, 0, q.target)
         OFFSET 0) AS entry

-- name: list_entry_targets
SELECT ordinal, q.most, list.*
FROM unnest($1, $2, $3, $4, $5, $6) WITH ORDINALITY AS q(owner, collection, tag, since, target, most, ordinal),
LATERAL (
    SELECT string_agg(int8send(target), ''), min(since)
    FROM (SELECT target, since FROM entries
          WHERE (shard, owner, collection, tag) = (shard_of(q.owner), q.owner, q.collection, q.tag)
            AND since > 0 AND (since, target) <= (q.since, q.target)
          ORDER BY since DESC, target DESC LIMIT q.most + 1) AS page
) AS list

-- name: list_entry_owners
SELECT ordinal, list.*
FROM unnest($1, $2, $3, $4, $5, $6) WITH ORDINALITY AS q(target, collection, tag, since, owner, most, ordinal),
LATERAL (
    SELECT string_agg(int8send(since) || int8send(owner), '')
    FROM (SELECT since, owner FROM entries
          WHERE (target, collection, tag) = (q.target, q.collection, q.tag)
            AND -since < 0 AND (since, owner) <= (q.since, q.owner)
            AND shard_of(owner) NOT IN (TABLE foreign_shards)
          ORDER BY since DESC, owner DESC LIMIT q.most) AS page
) AS list

-- name: list_entries
SELECT collection, tag, target, until_ms, name, since FROM entries
WHERE (shard, owner, collection, tag) = (shard_of($1), $1, $2, 0) AND since > 0 AND (since, target) <= ($3, $4)
ORDER BY since DESC, target DESC LIMIT $5

-- name: export_entries
-- Those that have ended are listed too, so that it does not search through all that a user has.
SELECT collection, tag, target, until_ms, name, since FROM entries
WHERE (shard, owner) = (shard_of($1), $1) AND (collection, tag, target) > ($2, $3, $4)
ORDER BY collection, tag, target LIMIT $5

-- name: list_entries_on
SELECT ordinal, list.*
FROM unnest($1, $2) WITH ORDINALITY AS q(target, most, ordinal),
LATERAL (
    SELECT string_agg(int8send(owner) || int8send(collection) || int8send(tag), '')
    FROM (SELECT * FROM entries
          WHERE target = q.target AND -since < 0 AND shard_of(owner) NOT IN (TABLE foreign_shards)
          ORDER BY collection, tag, since LIMIT q.most) AS some_of_them
) AS list

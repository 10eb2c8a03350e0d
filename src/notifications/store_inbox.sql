-- name: load_inboxes
SELECT ordinal, seen,
       (SELECT max(position) FROM notices WHERE (shard, recipient) = (shard_of(q.owner), q.owner)),
       version, (SELECT string_agg(int8send(thread), '') FROM unnest(muted_threads) AS thread),
       nullif(choices, '{}')::text
FROM unnest($1) WITH ORDINALITY AS q(owner, ordinal)
LEFT JOIN LATERAL (SELECT * FROM inboxes WHERE (shard, owner) = (shard_of(q.owner), q.owner) OFFSET 0) AS box
    ON true

-- name: change_inboxes
SELECT * FROM change_inboxes($1, $2, $3, $4)

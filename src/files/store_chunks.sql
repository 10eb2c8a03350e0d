-- name: reserve_chunks
SELECT ordinal, reserved.*
FROM unnest($1, $2, $3, $4, $5, $6, $7) WITH ORDINALITY AS q(owner, size, quota, keep_ms, name, hash, head, ordinal),
reserve_chunk(owner, size, quota, keep_ms, nullif(name, ''), decode(hash, 'hex'), decode(head, 'hex')) AS reserved

-- name: hold_chunks
SELECT ordinal, hold_chunk(number, claim, decode(hash, 'hex'))
FROM unnest($1, $2, $3) WITH ORDINALITY AS q(number, claim, hash, ordinal)

-- name: confirm_chunks
SELECT ordinal, confirmed
FROM unnest($1, $2, $3, $4) WITH ORDINALITY AS q(owner, claim, generation, hash, ordinal),
confirm_chunk(owner, claim, generation, decode(hash, 'hex')) AS confirmed WHERE confirmed

-- name: collect_chunks
SELECT * FROM collect_chunks($1)

-- name: release_chunks
SELECT ordinal, release_chunk(number, claim, removed > 0, decode(hash, 'hex'))
FROM unnest($1, $2, $3, $4) WITH ORDINALITY AS q(number, claim, removed, hash, ordinal)

-- name: complete_releases
DELETE FROM chunk_releases USING unnest($1, $2) AS q(shard, claim)
WHERE chunk_releases.shard = ANY (ARRAY[q.shard::int2]) AND chunk_releases.claim = q.claim
  AND (SELECT require_shards($1)::text || take_ids(1)) IS NOT NULL

-- name: forget_chunks
SELECT ordinal, true FROM unnest($1) WITH ORDINALITY AS q(owner, ordinal) WHERE forget_chunks(owner)

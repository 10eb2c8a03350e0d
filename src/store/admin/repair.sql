-- name: repair_read_clock
SELECT last_id FROM clock

-- name: repair_raise_clock
SELECT raise_clock($1)

-- name: repair_unindex_posts
SELECT unindex_posts($1, $2, $3)

-- name: repair_read_sides
SELECT ordinal, version, coalesce(following, :RELATION_NEVER_SET), blocking, last_block
FROM unnest($1, $2) WITH ORDINALITY AS q(owner, other, ordinal)
LEFT JOIN relations AS r ON (shard, r.owner, r.other) = (shard_of(q.owner), q.owner, q.other)

-- name: repair_force_mirrors
SELECT force_mirrors($1, $2, $3, $4, $5, $6, $7)

-- name: repair_cut_log
UPDATE server SET log_floor = take_ids(1)

-- name: restrictions_read
-- It suits every version of the schema, since a restore also reads what it has set aside.
SELECT number, coalesce(name, ''), coalesce(state, :USER_ACTIVE::int2), erased_at
FROM users
WHERE (state = :USER_SUSPENDED OR erased_at IS NOT NULL)
  AND (SELECT cluster FROM server) = $1
ORDER BY shard, number

-- name: restrictions_apply
-- An erasure is repeated unless the user's row knows of it, or of a later one.
WITH due AS (
    SELECT listed.number, coalesce(stored.name, nullif(listed.name, '')) AS name,
           CASE WHEN listed.erased_at > coalesce(stored.erased_at, 0)
                     AND (stored.number IS NOT NULL OR is_erased(listed.state::int2)) THEN :USER_ERASING
                WHEN listed.state = :USER_SUSPENDED AND stored.state IS DISTINCT FROM :USER_SUSPENDED
                     THEN :USER_SUSPENDED END::int8 AS state
    FROM unnest($1, $2, $3, $4) AS listed(number, name, state, erased_at)
    LEFT JOIN users AS stored ON (shard, stored.number) = (shard_of(listed.number), listed.number)
    WHERE shard_of(listed.number) IN (TABLE local_shards) AND NOT is_erased(stored.state)
), lists AS (
    SELECT array_agg(number) AS numbers, array_agg(:CHOICE_UNCHANGED::int8) AS privates,
           array_agg(state) AS states, array_agg(0::int8) AS imports, array_agg(name) AS names
    FROM due WHERE state IS NOT NULL HAVING count(*) > 0
)
SELECT count(*) FROM lists, change_users(numbers, privates, states, imports, names)
WHERE outcome = :WRITE_COMMITTED

-- name: claim_erasures
WITH claimed AS (
    UPDATE users SET erase_due = now() + interval '5 seconds'
    WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM users
        WHERE state = 2 AND (erase_due BETWEEN now() AND now() + interval '8 seconds') IS NOT TRUE
        LIMIT $1 FOR UPDATE SKIP LOCKED))
    RETURNING number
)
SELECT string_agg(int8send(number), '') FROM claimed

-- name: list_remains
SELECT (SELECT string_agg(int8send(id), '') FROM unnest(ids) AS id),
       (SELECT string_agg(int8send(other), '') FROM unnest(others) AS other), clock.last
FROM list_remains($1, $2), clock
WHERE EXISTS (SELECT FROM users WHERE (shard, number) = (shard_of($1), $1) AND state = 2)

-- name: end_erasure_step
SELECT end_erasure_step($1, $2)

-- name: claim_erasures
SELECT string_agg(int8send(number), '') FROM claim_erasures($1) AS number

-- name: list_remains
SELECT (SELECT string_agg(int8send(id), '') FROM unnest(ids) AS id),
       (SELECT string_agg(int8send(other), '') FROM unnest(others) AS other), clock.last_id
FROM list_remains($1, $2), clock
WHERE EXISTS (SELECT FROM users WHERE (shard, number) = (shard_of($1), $1) AND state = :USER_ERASING)

-- name: end_erasure_step
SELECT end_erasure_step($1, $2)

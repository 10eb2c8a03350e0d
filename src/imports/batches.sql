-- name: take_over_import
WITH taken AS (
    UPDATE imports SET due_at = now() + interval '3 seconds', taken_over = true
    WHERE $1 > 0 OR due_at NOT BETWEEN now() AND now() + interval '8 seconds'
    RETURNING id
)
SELECT count(*) > 0 FROM taken

-- name: next_import_batch
-- Ends the batch $1, and gives the next for the shards $2, unless that belongs to a later stage.
WITH ended AS (
    DELETE FROM import_batches WHERE serial = $1 AND (SELECT commit_lazily())
), renewed AS (
    UPDATE imports SET due_at = now() + interval '3 seconds' RETURNING taken_over
)
SELECT serial, stage, shard, numbers, json, taken_over FROM renewed, import_batches
WHERE serial > $1 AND shard::int8 = ANY ($2)
  AND stage = (SELECT stage FROM import_batches WHERE serial <> $1 ORDER BY serial LIMIT 1)
ORDER BY serial LIMIT 1

-- name: end_import
WITH ended AS (DELETE FROM imports WHERE NOT EXISTS (SELECT FROM import_batches))
SELECT EXISTS (SELECT FROM import_batches)

-- name: apply_import
SELECT * FROM apply_import($1, $2, $3::jsonb, $4, $5, $6, $7)

-- name: history_read
SELECT version, (date_part('epoch', changed_at) * 1000)::int8, changed_by, action, live::text,
       file::text
FROM settings
ORDER BY version DESC
LIMIT $1

-- name: history_add
INSERT INTO settings (version, changed_by, action, live, file)
VALUES ($1, $2, $3, $4::jsonb, $5::jsonb)
ON CONFLICT DO NOTHING
RETURNING version

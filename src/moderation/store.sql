-- name: spend_reports
SELECT ordinal, spend_report(whose, target, most, name)
FROM unnest($1, $2, $3, $4) WITH ORDINALITY AS q(whose, target, most, name, ordinal)

-- name: file_reports
SELECT ordinal, filed.*
FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
    WITH ORDINALITY AS q(shard, post, subject, reporter, name, reporter_name, reason, text, copy, key, about, ordinal),
file_report(shard::int2, post, subject, reporter, name, reporter_name, reason, text, copy, key, about::jsonb) AS filed

-- name: find_items
SELECT ordinal, found.*
FROM unnest($1) WITH ORDINALITY AS q(wanted, ordinal),
LATERAL (SELECT id, shard, subject, in_group FROM report_items
         WHERE id = wanted AND count > 0 AND shard NOT IN (TABLE foreign_shards) OFFSET 0) AS found

-- name: set_item_states
SELECT ordinal, set_item_state(shard::int2, id, state, ruling::jsonb)
FROM unnest($1, $2, $3, $4) WITH ORDINALITY AS q(shard, id, state, ruling, ordinal)

-- name: sweep_reports
SELECT sweep_reports($1)

-- name: forget_in_moderation
SELECT true WHERE forget_in_moderation($1, $2)

-- name: find_renewal
-- One that is due far ahead was queued before the wall clock was set back.
SELECT author, since, next.conversation, CASE next.conversation WHEN due.conversation THEN seq END
FROM (SELECT * FROM pending_renewals
      WHERE due_at NOT BETWEEN now() AND now() + interval '2 seconds' AND shard NOT IN (TABLE foreign_shards)
      ORDER BY since LIMIT 1) AS due
LEFT JOIN LATERAL (SELECT conversation FROM inbox_conversations
                   WHERE (shard, owner) = (due.shard, author) AND conversation >= due.conversation
                   ORDER BY conversation LIMIT 1) AS next ON true

-- name: renew_messages
SELECT ordinal, renew_messages(id, author, seq) FROM unnest($1, $2, $3) WITH ORDINALITY AS q(id, author, seq, ordinal)

-- name: advance_renewals
SELECT advance_renewal(author, since, id, reached) FROM unnest($1, $2, $3, $4) AS q(author, since, id, reached)

-- name: touch_conversations
SELECT touch_conversations($1)

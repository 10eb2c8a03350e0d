-- name: commit_messages
SELECT * FROM commit_messages($1, $2, $3, $4, $5, $6, $7, $8, $9)

-- name: start_conversations
SELECT ordinal, started.*
FROM unnest($1, $2, $3, $4, $5) WITH ORDINALITY AS q(id, creator, fingerprint, people, data, ordinal),
start_conversation(id, creator, fingerprint, people::jsonb, data) AS started

-- name: change_conversations
SELECT ordinal, changed.*
FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
    WITH ORDINALITY AS q(id, action, actor, first, second, refusal, actor_name, subject, text, data, ordinal),
change_conversation(id, action, actor, first, second, refusal, actor_name, subject, text, data) AS changed

-- name: import_conversations
SELECT ordinal, imported.*, NULL::int8, NULL::int8, NULL::bytea
FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9)
    WITH ORDINALITY AS q(id, owner, created_ms, last_seq, reader, delivered, read, people, data, ordinal),
import_conversation(id, owner, created_ms, last_seq, reader, delivered, read, people::jsonb, data) AS imported

-- name: import_messages
SELECT ordinal, imported.*, NULL::int8, NULL::int8, NULL::bytea
FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15) WITH ORDINALITY
    AS q(id, author, seq, created_ms, edited_ms, has_left, digest, subject_number, name, key, text, data,
         subject, people, attachments, ordinal),
import_message(id, author, seq, created_ms, edited_ms, has_left, digest, name, key, text, data, subject,
               people::jsonb, attachments, subject_number) AS imported

-- name: forget_in_conversations
SELECT true WHERE forget_in_conversations($1, $2)

-- name: load_stances
SELECT ordinal, state, name, following > 0, blocking > 0 OR blocked > 0, open_to, shows_presence IS FALSE
FROM unnest($1, $2) WITH ORDINALITY AS q(who, other, ordinal)
LEFT JOIN LATERAL (SELECT state, name FROM users WHERE (shard, number) = (shard_of(who), who) OFFSET 0) AS users ON true
LEFT JOIN LATERAL (SELECT following, blocking, blocked FROM relations
                   WHERE (shard, owner, other) = (shard_of(who), who, q.other) OFFSET 0) AS relation ON true
LEFT JOIN LATERAL (SELECT * FROM message_settings WHERE (shard, owner) = (shard_of(who), who) OFFSET 0) AS own ON true

-- name: list_blocked_among
SELECT string_agg(int8send(wanted), '') FROM unnest($2) AS wanted,
LATERAL (SELECT FROM relations
         WHERE (shard, owner, other) = (shard_of($1), $1, wanted) AND greatest(blocking, blocked) > 0 OFFSET 0) AS block

-- name: change_message_settings
SELECT ordinal, outcome, is_open_to, shows IS FALSE
FROM unnest($1, $2, $3, $4, $5, $6, $7) WITH ORDINALITY AS q(who, open_to, presence, imports, cost, quota, name, ordinal),
change_message_settings(who, open_to, presence, imports, cost, quota, name)

-- name: deliver_to_inboxes
SELECT deliver_to_inboxes($1, $2, $3, $4, $5)

-- name: list_latest_conversations
SELECT ordinal, (
    SELECT string_agg(int8send(conversation) || int8send(activity) || int8send(coalesce(partner, 0)), '')
    FROM (SELECT * FROM inbox_conversations
          WHERE owner + 0 = who AND activity > 0 AND (activity, conversation) < (q.activity, q.conversation)
          ORDER BY activity DESC, conversation DESC LIMIT most) AS latest)
FROM unnest($1, $2, $3, $4) WITH ORDINALITY AS q(who, activity, conversation, most, ordinal)

-- name: list_changed_conversations
-- Most lists are short, and come from the index of changes. Sorting that for each further page would
-- take quadratic time, so those go on by the primary key.
SELECT ordinal, (
    SELECT string_agg(int8send(conversation) || int8send(changed), '')
    FROM ((SELECT conversation, changed FROM inbox_conversations
           WHERE first = 0 AND owner * 1 = who AND changed > since ORDER BY conversation + 0 LIMIT most)
          UNION ALL
          (SELECT conversation, changed FROM inbox_conversations
           WHERE first > 0 AND (shard, owner) = (shard_of(who), who) AND conversation >= first AND changed > since
           ORDER BY conversation LIMIT most)) AS listed)
FROM unnest($1, $2, $3, $4) WITH ORDINALITY AS q(who, since, first, most, ordinal)

-- name: find_next_conversation
SELECT conversation FROM inbox_conversations
WHERE (shard, owner) = (shard_of($1), $1) AND conversation >= $2 ORDER BY conversation LIMIT 1

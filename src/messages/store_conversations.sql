-- A row that has a message has it first, after the conversation's id, and a NULL seq otherwise.

-- name: load_rosters
SELECT ordinal, version, activity, fingerprint, packed(members),
       (SELECT string_agg(int8send(member) || int8send(left_at), '') FROM conversation_members
        WHERE q.since > 0 AND (shard, conversation) = (chat.shard, chat.id) AND left_at >= q.since)
FROM unnest($1, $2) WITH ORDINALITY AS q(id, since, ordinal),
LATERAL (SELECT * FROM conversations WHERE (shard, id) = (shard_of(q.id), q.id) OFFSET 0) AS chat

-- name: load_conversations
SELECT ordinal, q.id, CASE WHEN coalesce(own.spans @> last_seq, last_seq > 0) THEN last_seq END,
       m.version, m.author, m.author_name, m.created_ms, m.edited_ms, m.key, m.text, m.data, m.attachments, m.subject, m.has_left,
       json_strip_nulls(json_build_object(
           'id', q.id::text, 'group', q.id & :PAIR_BIT = 0, 'members', coalesce(names, '[]'), 'owner', owner_name,
           'markers', CASE WHEN with_markers > 0 THEN coalesce(markers, '{}') END))::text,
       chat.data, packed(members),
       (SELECT string_agg(int8send(author) || int8send(count), '')
        FROM count_messages(chat.id, tallied, own.spans * int8multirange(int8range(own.read + 1, last_seq + 1)))
        WHERE author <> reader)
FROM unnest($1, $2, $3) WITH ORDINALITY AS q(id, reader, with_markers, ordinal),
LATERAL (SELECT * FROM conversations
         WHERE (shard, id) = (shard_of(q.id), q.id) AND reader = ANY (members || 0::int8) OFFSET 0) AS chat,
LATERAL (SELECT json_agg(name ORDER BY name COLLATE "C"), min(name) FILTER (WHERE member = chat.owner),
                json_object_agg(name, json_build_object('delivered', delivered, 'read', read))
         FROM conversation_members WHERE (shard, conversation) = (chat.shard, chat.id) AND left_at IS NULL)
    AS everyone(names, owner_name, markers)
LEFT JOIN LATERAL (SELECT spans, greatest(read, read_in_secret) AS read FROM conversation_members
                   WHERE (shard, conversation, member) = (chat.shard, chat.id, reader) OFFSET 0) AS own ON true
LEFT JOIN LATERAL (SELECT * FROM messages
                   WHERE (shard, conversation, seq) = (chat.shard, chat.id, last_seq) OFFSET 0) AS m ON true

-- name: load_messages
SELECT ordinal, q.id, place, m.version, m.author, m.author_name, m.created_ms, m.edited_ms, m.key, m.text, m.data, m.attachments, m.subject, m.has_left
FROM unnest($1, $2, $3, $4, $5) WITH ORDINALITY AS q(id, reader, start, step, most, ordinal)
CROSS JOIN LATERAL (
    SELECT shard, id, int8multirange(CASE WHEN step > 0 THEN int8range(least(start, last_seq) + 1, last_seq + 1)
                                          ELSE int8range(1, least(greatest(start, 1), last_seq + 1)) END)
                      * coalesce((SELECT spans FROM conversation_members
                                  WHERE (shard, conversation, member) = (stored.shard, stored.id, reader)), '{(,)}')
    FROM conversations AS stored
    WHERE (shard, id) = (shard_of(q.id), q.id) AND reader = ANY (members || 0::int8) OFFSET 0) AS chat(shard, id, wanted)
LEFT JOIN LATERAL (
    SELECT place FROM (SELECT * FROM unnest(wanted) AS span ORDER BY step * lower(span) LIMIT most) AS spans,
    generate_series(CASE WHEN step > 0 THEN lower(span) ELSE greatest(lower(span), upper(span) - most) END,
                    CASE WHEN step > 0 THEN least(upper(span), lower(span) + most) ELSE upper(span) END - 1) AS place
    ORDER BY step * place LIMIT most) AS places ON true
LEFT JOIN LATERAL (SELECT * FROM messages
                   WHERE (shard, conversation, seq) = (chat.shard, chat.id, place) OFFSET 0) AS m ON true
ORDER BY ordinal, step * place

-- name: load_conversation_changes
-- The limit comes before the filter, so a long absence costs no more than a page. One who has come
-- back may have been told to drop the conversation, and so gets it from its start.
SELECT ordinal, q.id, m.seq, m.version, m.author, m.author_name, m.created_ms, m.edited_ms, m.key, m.text, m.data, m.attachments, m.subject, m.has_left,
       reached, is_whole, coalesce(own.left_at, described) > since AND coalesce(own.left_at, described) <= reached,
       CASE WHEN own.left_at IS NULL AND m.n = 1 IS NOT FALSE THEN (
           SELECT string_agg(json_strip_nulls(json_build_object(
                      'conversation', q.id::text, 'user', name, 'delivered', delivered, 'read', read))::text, E'\n')
           FROM conversation_members
           WHERE (shard, conversation) = (chat.shard, chat.id) AND marked_at > since AND marked_at <= reached
             AND left_at IS NULL) END
FROM unnest($1, $2, $3, $4, $5) WITH ORDINALITY AS q(id, reader, known, begun, most, ordinal)
CROSS JOIN LATERAL (SELECT shard, id, version, described FROM conversations
                    WHERE (shard, id) = (shard_of(q.id), q.id) OFFSET 0) AS chat
CROSS JOIN LATERAL (SELECT * FROM conversation_members
                    WHERE (shard, conversation, member) = (chat.shard, chat.id, reader) OFFSET 0) AS own
CROSS JOIN LATERAL (SELECT greatest(begun, CASE WHEN known >= own.rejoined THEN known END)) AS start(since)
CROSS JOIN LATERAL (
    SELECT count(*) < most, max(version), array_agg(stored ORDER BY version) FILTER (WHERE own.spans @> seq) FROM (
        SELECT stored, version, seq FROM messages AS stored
        WHERE conversation + 0 = chat.id AND version > greatest(since, coalesce(own.left_at, first_joined) - 1)
          AND version <= coalesce(own.left_at, chat.version)
        ORDER BY version LIMIT most) AS next) AS found(is_whole, last, rows)
CROSS JOIN LATERAL (SELECT CASE WHEN is_whole THEN chat.version ELSE found.last END) AS page(reached)
LEFT JOIN LATERAL (SELECT *, ordinality AS n FROM unnest(found.rows) WITH ORDINALITY) AS m ON true

-- name: load_writers
SELECT ordinal, (SELECT name FROM conversation_members WHERE (shard, conversation, member) = (chat.shard, q.id, writer))
FROM unnest($1, $2) WITH ORDINALITY AS q(id, writer, ordinal),
LATERAL (SELECT shard FROM conversations WHERE (shard, id) = (shard_of(q.id), q.id) AND writer = ANY (writers) OFFSET 0) AS chat

-- name: load_own_parts
-- One who has left learns nothing of what has become of the conversation since.
SELECT ordinal, q.id, m.seq, m.version, m.author, m.author_name, m.created_ms, m.edited_ms, m.key, m.text, m.data, m.attachments, m.subject, m.has_left,
       CASE WHEN after = 0 AND m.n = 1 IS NOT FALSE THEN (
           SELECT json_strip_nulls(json_build_object(
               'type', 'conversation', 'id', q.id::text, 'group', q.id & :PAIR_BIT = 0, 'user', own.name,
               'members', json_agg(name ORDER BY name COLLATE "C"), 'spans', json_object_agg(name, spans::text),
               'owner', min(name) FILTER (WHERE member = chat.owner), 'delivered', own.delivered, 'read', own.read,
               'last_seq', coalesce(upper(own.spans) - 1, last_seq),
               'created_at', time_of_id(coalesce(own.left_at, activity))))::text
           FROM conversation_members WHERE (shard, conversation) = (chat.shard, chat.id)
             AND (member = reader OR num_nulls(left_at, own.left_at) = 2)) END,
       CASE WHEN own.left_at IS NULL THEN chat.data END,
       (SELECT name FROM conversation_members
        WHERE q.id & :PAIR_BIT <> 0 AND (shard, conversation) = (chat.shard, chat.id) AND member + 0 <> reader),
       found.last
FROM unnest($1, $2, $3) WITH ORDINALITY AS q(id, reader, after, ordinal)
CROSS JOIN LATERAL (SELECT * FROM conversations WHERE (shard, id) = (shard_of(q.id), q.id) OFFSET 0) AS chat
CROSS JOIN LATERAL (SELECT * FROM conversation_members
                    WHERE (shard, conversation, member) = (chat.shard, chat.id, reader) OFFSET 0) AS own
CROSS JOIN LATERAL (
    SELECT CASE WHEN count(*) = 200 THEN max(seq) END,
           array_agg(stored ORDER BY seq) FILTER (WHERE (stored).author = reader AND (stored).author_name IS NOT NULL)
    FROM (SELECT stored, seq FROM messages AS stored
          WHERE (shard, conversation) = (chat.shard, chat.id) AND seq > greatest(after, lower(own.spans) - 1)
            AND seq < coalesce(upper(own.spans), last_seq + 1)
          ORDER BY seq LIMIT 200) AS next) AS found(last, rows)
LEFT JOIN LATERAL (SELECT *, ordinality AS n FROM unnest(found.rows) WITH ORDINALITY) AS m ON true

-- name: list_undelivered
-- The outbox has no index for this, but little is above the settled point. Only in a backlog does
-- the limit matter.
SELECT ordinal::int8, string_agg(DISTINCT int8send(subject), '')
FROM (SELECT actor, subject FROM (SELECT actor, subject, kind FROM outbox WHERE id > (SELECT min(id) FROM unnest($2) AS id)
                                  ORDER BY id DESC LIMIT 5000) AS latest
      WHERE kind = :OUTBOX_CONVERSATION AND actor = ANY ($1) OFFSET 0) AS sent,
LATERAL unnest(array_positions($1, actor)) AS ordinal
GROUP BY ordinal

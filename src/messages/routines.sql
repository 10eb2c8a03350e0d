-- The clock row is the lock of a server's conversations, so versions are in commit order.

-- name: messages_routines

-- In SQL it could not be inlined, and would be planned anew in each statement.
CREATE OR REPLACE FUNCTION packed(numbers int8[]) RETURNS bytea LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF cardinality(numbers) = 2 THEN
        RETURN int8send(numbers[1]) || int8send(numbers[2]);
    END IF;
    RETURN (SELECT string_agg(int8send(number), '') FROM unnest(numbers) AS number);
END $$;

CREATE OR REPLACE FUNCTION log_members(at_id int8, members int8[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO changes (position, kind, post, author, sources)
    SELECT at_id, :CHANGE_MESSAGES, 0, members[1],
           string_agg(DISTINCT int8send(:CHANGE_MESSAGES::int8) || int8send(member) || int8send(0::int8), '')
    FROM unnest(members) AS member WHERE member <> members[1] HAVING members[1] IS NOT NULL;
END $$;

-- The commit point of a message. If two calls have the same new key, the index refuses the batch,
-- and its halves are sent in turn.
CREATE OR REPLACE FUNCTION commit_messages(
    ids int8[], authors int8[], fingerprints int8[], refusals int8[],
    names text[], keys text[], texts text[], datas text[], attached text[])
RETURNS TABLE (ordinal int8, outcome int4, at_id int8, activity_id int8, at_seq int8, told bytea)
LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(ids));
BEGIN
    PERFORM require_local(ids);
    RETURN QUERY
    WITH asked AS (
        SELECT q.*, last_seq, members, known.seq AS known_seq,
               CASE WHEN (q.author = ANY (members)) IS NOT TRUE THEN :CHAT_UNKNOWN
                    WHEN known.fingerprint = q.fingerprint THEN :CHAT_REPEATED
                    WHEN known.seq IS NOT NULL THEN :CHAT_KEY_KNOWN
                    WHEN refusal <> 0 THEN refusal::int4
                    WHEN q.id & :PAIR_BIT <> 0 AND cardinality(members) < 2 THEN :CHAT_ERASED
                    ELSE :CHAT_DONE END AS verdict
        FROM unnest(ids, authors, fingerprints, refusals, names, keys, texts, datas, attached) WITH ORDINALITY
            AS q(id, author, fingerprint, refusal, name, key, text, data, attachments, n)
        LEFT JOIN LATERAL (SELECT last_seq, members FROM conversations
                           WHERE (shard, id) = (shard_of(q.id), q.id) OFFSET 0) AS chat ON true
        LEFT JOIN LATERAL (SELECT seq, fingerprint FROM messages
                           WHERE (key, conversation * 1, author) = (q.key, q.id, q.author) OFFSET 0) AS known ON true
    ), sent AS MATERIALIZED (
        SELECT *, nth_id(first_id, n) AS version, last_seq + row_number() OVER (PARTITION BY id ORDER BY n) AS seq
        FROM asked WHERE verdict = :CHAT_DONE
    ), stored AS (
        INSERT INTO messages (shard, conversation, seq, version, author, created_ms, fingerprint, author_name,
                              key, text, data, attachments)
        SELECT shard_of(id), id, seq, version, author, (version >> :ID_TIME_SHIFT) + :ID_EPOCH_MS, fingerprint, name,
               key, text, data, attachments
        FROM sent
    ), numbered AS (
        UPDATE conversations AS chat
        SET last_seq = latest.seq, version = latest.version, activity = latest.version,
            tallied = CASE WHEN last_seq < tallied + :TALLY_BLOCK THEN tallied ELSE tally_full_blocks(chat) END,
            writers = CASE WHEN chat.id & :PAIR_BIT = 0 OR latest.authors <@ writers THEN writers
                           ELSE ARRAY(SELECT DISTINCT unnest(writers || latest.authors)) END
        FROM (SELECT id, max(seq), max(version), array_agg(author) FROM sent GROUP BY id)
            AS latest(id, seq, version, authors)
        WHERE chat.shard = ANY (ARRAY[shard_of(latest.id)]) AND chat.id = latest.id
    ), queued AS (
        INSERT INTO outbox (id, kind, actor, subject) SELECT version, :OUTBOX_CONVERSATION, author, id FROM sent
    )
    SELECT n, verdict, version, version, seq, packed(members) FROM sent
    UNION ALL SELECT n, verdict, NULL, NULL, known_seq, NULL FROM asked WHERE verdict <> :CHAT_DONE
    UNION ALL SELECT NULL, NULL, NULL, NULL, NULL, NULL
    WHERE log_members(first_id, ARRAY(
        SELECT unnest(members) FROM (SELECT DISTINCT ON (id) members FROM sent) AS changed)) IS NULL;

    IF is_heard(:ACT_MESSAGE_CREATED) THEN
        PERFORM report_acts(ARRAY(
            SELECT new_act(shard, :ACT_MESSAGE_CREATED, author, other.member,
                           details => json_strip_nulls(json_build_object(
                               'conversation', id::text, 'seq', seq, 'author', author_name, 'to', other.name))::text)
            FROM unnest(ids) WITH ORDINALITY AS q(id, n)
            CROSS JOIN LATERAL (SELECT * FROM messages
                                WHERE (conversation + 0, version) = (id, nth_id(first_id, n)) OFFSET 0) AS sent
            LEFT JOIN LATERAL (SELECT member, name FROM conversation_members
                               WHERE id & :PAIR_BIT <> 0 AND (shard, conversation) = (sent.shard, id) AND member <> author
                               OFFSET 0) AS other ON true
            ORDER BY n));
    END IF;
END $$;

-- Records a change that its caller has made to `chat`. With `for_relay`, no request delivers it.
CREATE OR REPLACE FUNCTION save_conversation(chat conversations, told int8[], for_relay bool DEFAULT false)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    chat.tallied := tally_full_blocks(chat);
    INSERT INTO conversations SELECT chat.*
    ON CONFLICT (shard, id) DO UPDATE
    SET (last_seq, tallied, version, activity, described, owner, members, writers, data) =
        (chat.last_seq, chat.tallied, chat.version, chat.activity, chat.described, chat.owner, chat.members,
         chat.writers, chat.data);
    INSERT INTO outbox (id, kind, actor, subject, due_at)
    VALUES (chat.version, :OUTBOX_CONVERSATION, 0, chat.id, now() + interval '2 seconds' * (NOT for_relay)::int4);
    PERFORM log_members(chat.version, told);
END $$;

-- The same for a run of versions. A row takes the first, so that the settled point waits for them all.
CREATE OR REPLACE FUNCTION save_versions(chat conversations, first_id int8) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO outbox (id, kind, actor, subject, due_at) VALUES (first_id, :OUTBOX_CONVERSATION, 0, chat.id, now());
    PERFORM save_conversation(chat, chat.members, for_relay => true);
END $$;

CREATE OR REPLACE FUNCTION admit_member(chat conversations, who int8, their_name text, from_seq int8)
RETURNS int8[] LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO conversation_members AS known (shard, conversation, member, first_joined, name, spans)
    VALUES (chat.shard, chat.id, who, chat.version, their_name, int8multirange(int8range(from_seq, NULL)))
    ON CONFLICT (shard, conversation, member) DO UPDATE
    SET left_at = NULL, rejoined = chat.version, spans = known.spans + excluded.spans;
    RETURN chat.members || who;
END $$;

-- `people` maps each number to its name. A pair takes back an id that was erased and is in use again.
CREATE OR REPLACE FUNCTION start_conversation(
    wanted int8, creator int8, request int8, people jsonb, new_data text,
    OUT outcome int4, OUT at_id int8, OUT activity_id int8, OUT at_seq int8, OUT told bytea)
LANGUAGE plpgsql AS $$
DECLARE
    chat conversations;
    person record;
BEGIN
    at_id := take_ids(1);
    PERFORM require_local(ARRAY[wanted]);
    SELECT * INTO chat FROM conversations WHERE (shard, id) = (shard_of(wanted), wanted);
    IF FOUND AND (wanted & :PAIR_BIT = 0 OR cardinality(chat.members) = 2) THEN
        outcome := CASE chat.fingerprint WHEN request THEN :CHAT_REPEATED ELSE :CHAT_KEY_KNOWN END;
        RETURN;
    END IF;
    chat := ROW(wanted, coalesce(chat.last_seq, 0), at_id, at_id, at_id, CASE wanted & :PAIR_BIT WHEN 0 THEN creator END,
                request, coalesce(chat.tallied, 0), shard_of(wanted), coalesce(chat.members, '{}'),
                coalesce(chat.writers, '{}'), new_data);
    FOR person IN SELECT key::int8, value FROM jsonb_each_text(people) WHERE key::int8 <> ALL (chat.members) LOOP
        chat.members := admit_member(chat, person.key, person.value, chat.last_seq + 1);
    END LOOP;
    PERFORM save_conversation(chat, chat.members);
    SELECT :CHAT_DONE, at_id, packed(chat.members) INTO outcome, activity_id, told;
END $$;

CREATE OR REPLACE FUNCTION revise_message(
    chat conversations, editor int8, at_seq int8, deletes bool, new_text text, new_data text)
RETURNS int4 LANGUAGE plpgsql AS $$
DECLARE
    old messages;
BEGIN
    SELECT * INTO old FROM messages WHERE (shard, conversation, seq) = (chat.shard, chat.id, at_seq);
    IF at_seq NOT BETWEEN 1 AND chat.last_seq OR (editor <> 0 AND NOT EXISTS (
        SELECT FROM conversation_members
        WHERE (shard, conversation, member) = (chat.shard, chat.id, editor) AND spans @> at_seq)) THEN
        RETURN :CHAT_NO_MESSAGE;
    ELSIF old.author_name IS NULL AND old.subject IS NULL THEN
        RETURN CASE WHEN deletes THEN :CHAT_NEEDLESS ELSE :CHAT_NO_MESSAGE END;
    ELSIF old.subject IS NOT NULL OR editor NOT IN (0, old.author) THEN
        RETURN :CHAT_NOT_OWN;
    ELSIF new_text = '' AND num_nonnulls(new_data, old.data, old.attachments) = 0 THEN
        RETURN :CHAT_EMPTIED;
    ELSIF deletes THEN
        PERFORM tally_messages(chat, int8range(at_seq, at_seq + 1), -1);
        UPDATE messages SET version = chat.version, author_name = NULL, text = NULL, data = NULL, attachments = NULL
        WHERE (shard, conversation, seq) = (chat.shard, chat.id, at_seq);
    ELSE
        UPDATE messages
        SET version = chat.version, text = coalesce(new_text, text), data = coalesce(new_data, data),
            edited_ms = (chat.version >> :ID_TIME_SHIFT) + :ID_EPOCH_MS
        WHERE (shard, conversation, seq) = (chat.shard, chat.id, at_seq)
          AND (coalesce(new_text, text), coalesce(new_data, data)) IS DISTINCT FROM (text, data);
    END IF;
    RETURN CASE WHEN FOUND THEN :CHAT_DONE ELSE :CHAT_NEEDLESS END;
END $$;

CREATE OR REPLACE FUNCTION move_markers(chat conversations, who int8, to_delivered int8, to_read int8)
RETURNS int4 LANGUAGE plpgsql AS $$
BEGIN
    to_read := least(to_read, chat.last_seq);
    to_delivered := least(greatest(to_delivered, to_read), chat.last_seq);
    UPDATE conversation_members
    SET delivered = greatest(delivered, to_delivered), read = greatest(read, to_read), marked_at = chat.version
    WHERE (shard, conversation, member) = (chat.shard, chat.id, who) AND (to_delivered > delivered OR to_read > read);
    RETURN CASE WHEN FOUND THEN :CHAT_DONE ELSE :CHAT_NEEDLESS END;
END $$;

-- The commit point of all else; see enum chat_action. The app is the actor 0.
CREATE OR REPLACE FUNCTION change_conversation(
    wanted int8, action int8, actor int8, first int8, second int8, refusal int8,
    actor_name text, subject_name text, new_text text, new_data text,
    OUT outcome int4, OUT at_id int8, OUT activity_id int8, OUT at_seq int8, OUT told bytea)
LANGUAGE plpgsql AS $$
DECLARE
    chat conversations;
    concerned int8[];
BEGIN
    at_id := take_ids(1);
    PERFORM require_local(ARRAY[wanted]);
    SELECT * INTO chat FROM conversations WHERE (shard, id) = (shard_of(wanted), wanted);
    chat.version := at_id;
    concerned := chat.members;
    UPDATE conversation_members SET read_in_secret = greatest(read_in_secret, least(second, chat.last_seq))
    WHERE action = :CHAT_MARK AND refusal <> 0 AND (shard, conversation, member) = (chat.shard, wanted, actor);
    outcome := CASE
        WHEN chat.id IS NULL OR actor <> ALL (chat.members || 0::int8) THEN :CHAT_UNKNOWN
        WHEN action IN (:CHAT_ADD, :CHAT_REMOVE, :CHAT_DESCRIBE) AND wanted & :PAIR_BIT <> 0 THEN :CHAT_IS_PAIR
        WHEN action IN (:CHAT_ADD, :CHAT_REMOVE) AND (first = ANY (chat.members)) = (action = :CHAT_ADD)
            THEN :CHAT_NEEDLESS
        WHEN refusal <> 0 THEN CASE action WHEN :CHAT_MARK THEN :CHAT_NEEDLESS ELSE refusal END
        WHEN action = :CHAT_ADD AND cardinality(chat.members) >= :MEMBERS_MAX THEN :CHAT_FULL
        WHEN action = :CHAT_REMOVE AND actor NOT IN (0, first, coalesce(chat.owner, 0)) THEN :CHAT_NOT_OWNER
        WHEN action IN (:CHAT_EDIT, :CHAT_DELETE)
            THEN revise_message(chat, actor, first, action = :CHAT_DELETE, new_text, new_data)
        WHEN action = :CHAT_MARK THEN move_markers(chat, actor, first, second)
        ELSE :CHAT_DONE END;
    IF outcome <> :CHAT_DONE THEN
        RETURN;
    END IF;

    IF action IN (:CHAT_ADD, :CHAT_REMOVE) THEN
        chat.last_seq := chat.last_seq + 1;
        chat.activity := at_id;
        INSERT INTO messages (shard, conversation, seq, version, author, author_name, created_ms, subject, has_left)
        VALUES (chat.shard, wanted, chat.last_seq, at_id, nullif(actor, 0), nullif(actor_name, ''),
                (at_id >> :ID_TIME_SHIFT) + :ID_EPOCH_MS, subject_name, action = :CHAT_REMOVE);
    END IF;
    CASE action
    WHEN :CHAT_ADD THEN
        chat.members := admit_member(chat, first, subject_name, chat.last_seq);
        concerned := chat.members;
    WHEN :CHAT_REMOVE THEN
        chat.members := array_remove(chat.members, first);
        chat.owner := CASE chat.owner WHEN first THEN chat.members[1] ELSE chat.owner END;
        UPDATE conversation_members SET left_at = at_id, spans = spans * int8multirange(int8range(1, chat.last_seq + 1))
        WHERE (shard, conversation, member) = (chat.shard, wanted, first);
    WHEN :CHAT_DESCRIBE THEN
        chat.data := new_data;
    ELSE
    END CASE;
    chat.described := CASE WHEN action IN (:CHAT_ADD, :CHAT_REMOVE, :CHAT_DESCRIBE) THEN at_id ELSE chat.described END;
    PERFORM save_conversation(
        chat, CASE WHEN action = :CHAT_MARK AND wanted & :PAIR_BIT = 0 THEN ARRAY[actor] ELSE concerned END);
    SELECT chat.activity, chat.last_seq, packed(concerned) INTO activity_id, at_seq, told;
END $$;

-- It is safe to repeat in any order, since only a later version changes a row.
CREATE OR REPLACE FUNCTION deliver_to_inboxes(
    owners int8[], ids int8[], versions int8[], activities int8[], partners int8[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM require_users(owners);
    INSERT INTO inbox_conversations AS known (shard, owner, conversation, changed, activity, partner)
    SELECT DISTINCT ON (1, 2, 3) shard_of(owner), owner, id, version, activity, nullif(partner, 0)
    FROM unnest(owners, ids, versions, activities, partners) AS q(owner, id, version, activity, partner)
    WHERE (SELECT is_erased(state) FROM users WHERE (shard, number) = (shard_of(owner), owner)) IS NOT TRUE
    ORDER BY 1, 2, 3, 4 DESC
    ON CONFLICT (shard, owner, conversation) DO UPDATE
    SET changed = excluded.changed, activity = excluded.activity, partner = excluded.partner
    WHERE excluded.changed > known.changed;
END $$;

-- Spends `cost` of the day's quota, if there is room, and sets what is given. An import sets only
-- what was never set.
CREATE OR REPLACE FUNCTION change_message_settings(
    whose int8, new_open_to int8, new_presence int8, imports int8, cost int8, quota int8, their_name text,
    OUT outcome int4, OUT is_open_to int8, OUT shows bool)
LANGUAGE plpgsql AS $$
DECLARE
    today int8 := (take_ids(1) >> :ID_TIME_SHIFT) / 86400000;
    own message_settings;
BEGIN
    outcome := owner_refusal(whose, their_name);
    SELECT * INTO own FROM message_settings WHERE (shard, owner) = (shard_of(whose), whose);
    own.spent := cost + CASE own.day WHEN today THEN own.spent ELSE 0 END;
    is_open_to := coalesce(CASE WHEN imports > 0 THEN own.open_to END, nullif(new_open_to, :OPENNESS_UNCHANGED),
                           own.open_to);
    shows := coalesce(CASE WHEN imports > 0 THEN own.shows_presence END,
                      nullif(new_presence, :CHOICE_UNCHANGED) = :CHOICE_YES, own.shows_presence);
    outcome := CASE
        WHEN outcome IS NOT NULL THEN outcome
        WHEN cost > 0 AND own.spent > quota THEN :WRITE_OVER_LIMIT ELSE :WRITE_COMMITTED END;
    INSERT INTO message_settings (shard, owner, open_to, shows_presence, day, spent)
    SELECT shard_of(whose), whose, is_open_to, shows, today, own.spent WHERE outcome = :WRITE_COMMITTED
    ON CONFLICT (shard, owner) DO UPDATE
    SET (open_to, shows_presence, day, spent) = (is_open_to, shows, today, own.spent);
END $$;

-- Suspensions. -----------------------------------------------------------------------------------

-- It waits a second, by when every process knows of the change, and shows the messages anew.
CREATE OR REPLACE FUNCTION queue_renewals(acts act[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO pending_renewals (shard, author, since, due_at)
    SELECT shard, actor, since, clock_timestamp() + interval '1 second' FROM unnest(acts) AS done
    WHERE EXISTS (SELECT FROM inbox_conversations WHERE (shard, owner) = (done.shard, actor) OFFSET 0)
    ON CONFLICT (shard, author) DO UPDATE
    SET (since, conversation, seq, due_at) = (excluded.since, 0, 0, excluded.due_at);
END $$;

-- Gives new versions to the writer's among the next messages. Returns the last seq that it has looked
-- at, or NULL at the end.
CREATE OR REPLACE FUNCTION renew_messages(wanted int8, writer int8, after_seq int8) RETURNS int8
LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(201);
    chat conversations;
    own int8[];
    reached int8;
BEGIN
    PERFORM require_local(ARRAY[wanted]);
    SELECT * INTO chat FROM conversations WHERE (shard, id) = (shard_of(wanted), wanted);
    SELECT array_agg(seq ORDER BY seq) FILTER (WHERE author = writer AND author_name IS NOT NULL),
           CASE WHEN count(*) = 200 THEN max(seq) END INTO own, reached
    FROM (SELECT * FROM messages WHERE (shard, conversation) = (chat.shard, wanted) AND seq > after_seq
          ORDER BY seq LIMIT 200) AS next;
    IF own IS NOT NULL THEN
        UPDATE messages SET version = nth_id(first_id, array_position(own, seq))
        WHERE (shard, conversation) = (chat.shard, wanted) AND seq = ANY (own);
        chat.version := nth_id(first_id, 201);
        PERFORM save_versions(chat, first_id);
    END IF;
    RETURN reached;
END $$;

CREATE OR REPLACE FUNCTION advance_renewal(whose int8, began int8, in_chat int8, reached int8) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM require_users(ARRAY[whose]);
    IF in_chat = 0 THEN
        DELETE FROM pending_renewals WHERE (shard, author, since) = (shard_of(whose), whose, began);
    ELSE
        UPDATE pending_renewals SET conversation = in_chat + (reached = 0)::int4, seq = reached
        WHERE (shard, author, since) = (shard_of(whose), whose, began) AND conversation <= in_chat;
    END IF;
END $$;

-- Restores. --------------------------------------------------------------------------------------

CREATE OR REPLACE FUNCTION touch_conversations(after int8) RETURNS bytea LANGUAGE plpgsql AS $$
DECLARE
    at_id int8 := take_ids(1);
    touched int8[] := ARRAY(SELECT id FROM conversations
                            WHERE (shard, id) > (shard_of(after), after) AND shard NOT IN (TABLE foreign_shards)
                            ORDER BY shard, id LIMIT 50);
    wanted int8;
BEGIN
    FOREACH wanted IN ARRAY touched LOOP
        UPDATE conversations SET version = at_id WHERE (shard, id) = (shard_of(wanted), wanted);
    END LOOP;
    RETURN packed(touched);
END $$;

-- Imports. ---------------------------------------------------------------------------------------

-- It adds only what was never there. `people` maps each number to a name and, perhaps, spans.
CREATE OR REPLACE FUNCTION import_conversation(
    wanted int8, creator int8, at_ms int8, at_least int8, reader int8, to_delivered int8, to_read int8,
    people jsonb, new_data text, OUT outcome int4, OUT at_id int8)
LANGUAGE plpgsql AS $$
DECLARE
    chat conversations;
    is_new bool;
    person record;
BEGIN
    at_id := take_ids(1);
    PERFORM require_local(ARRAY[wanted]);
    SELECT * INTO chat FROM conversations WHERE (shard, id) = (shard_of(wanted), wanted);
    is_new := NOT FOUND;
    IF is_new THEN
        chat := ROW(wanted, at_least, at_id, least(at_id, id_at(at_ms) + 1), at_id, nullif(creator, 0), 0, 0,
                    shard_of(wanted), '{}'::int8[], '{}'::int8[], new_data);
    END IF;
    -- One who has left exports no other member, so any record of a group can add to it.
    FOR person IN SELECT key::int8, value ->> 'name' AS name, (value ->> 'spans')::int8multirange AS spans
                  FROM jsonb_each(people) WHERE is_new OR wanted & :PAIR_BIT = 0 LOOP
        CONTINUE WHEN upper_inf(person.spans) AND cardinality(chat.members) >= :MEMBERS_MAX;
        INSERT INTO conversation_members AS known (shard, conversation, member, first_joined, left_at, name, spans)
        VALUES (chat.shard, wanted, person.key, at_id, CASE WHEN NOT upper_inf(person.spans) THEN at_id END,
                person.name, person.spans)
        ON CONFLICT (shard, conversation, member) DO UPDATE SET left_at = excluded.left_at, spans = excluded.spans
        WHERE isempty(known.spans) AND NOT isempty(excluded.spans);
        CONTINUE WHEN NOT FOUND;
        is_new := true;
        chat.members := chat.members || ARRAY(SELECT person.key WHERE upper_inf(person.spans));
    END LOOP;
    IF is_new THEN
        chat.last_seq := greatest(chat.last_seq, at_least);
        chat.owner := coalesce(chat.owner, nullif(creator, 0));
        chat.data := coalesce(chat.data, new_data);
        chat.described := at_id;
    END IF;
    chat.version := at_id;
    outcome := CASE WHEN move_markers(chat, reader, to_delivered, to_read) = :CHAT_DONE OR is_new
                    THEN :CHAT_DONE ELSE :CHAT_NEEDLESS END;
    PERFORM save_conversation(chat, chat.members, for_relay => true) WHERE outcome = :CHAT_DONE;
END $$;

-- A message with a seq takes that place. One without goes to the end, and counts as read.
CREATE OR REPLACE FUNCTION import_message(
    wanted int8, writer int8, at_seq int8, at_ms int8, changed_ms int8, leaves int8, digest int8,
    writer_name text, given_key text, new_text text, new_data text, subject_name text, people jsonb, attached text,
    subject_number int8,
    OUT outcome int4, OUT at_id int8)
LANGUAGE plpgsql AS $$
DECLARE
    chat conversations;
    old messages;
BEGIN
    PERFORM import_conversation(wanted, 0, at_ms, 0, 0, 0, 0, people, NULL) WHERE people IS NOT NULL;
    at_id := take_ids(1);
    PERFORM require_local(ARRAY[wanted]);
    SELECT * INTO chat FROM conversations WHERE (shard, id) = (shard_of(wanted), wanted);
    given_key := coalesce(given_key, CASE WHEN at_seq = 0 THEN E'\n\n' || digest END);
    SELECT * INTO old FROM (
        SELECT * FROM messages WHERE (shard, conversation, seq) = (chat.shard, wanted, at_seq)
        UNION ALL SELECT * FROM messages WHERE (key, conversation * 1, author) = (given_key, wanted, writer)) AS known;
    outcome := CASE
        WHEN NOT EXISTS (SELECT FROM conversation_members
                         WHERE (shard, conversation, member) = (chat.shard, wanted, writer)) THEN :CHAT_UNKNOWN
        WHEN old.seq IS NULL THEN :CHAT_DONE
        WHEN old.author_name IS NULL AND old.subject IS NULL THEN :CHAT_ERASED
        WHEN old.author = writer AND (old.key = given_key OR old.created_ms = at_ms) THEN :CHAT_NEEDLESS
        ELSE :CHAT_KEY_KNOWN END;
    IF outcome <> :CHAT_DONE THEN
        RETURN;
    END IF;
    IF at_seq = 0 THEN
        at_seq := chat.last_seq + 1;
        UPDATE conversation_members SET delivered = at_seq, read = at_seq
        WHERE (shard, conversation) = (chat.shard, wanted) AND read = chat.last_seq;
    END IF;
    INSERT INTO messages (shard, conversation, seq, version, author, author_name, created_ms, edited_ms, key, text, data,
                          subject, has_left, attachments)
    VALUES (chat.shard, wanted, at_seq, at_id, writer, writer_name, at_ms, nullif(changed_ms, 0), given_key, new_text,
            new_data, subject_name, leaves > 0, attached);
    PERFORM tally_messages(chat, int8range(at_seq, at_seq + 1), 1);
    -- So that their erasure finds this message.
    INSERT INTO conversation_members (shard, conversation, member, first_joined, left_at, name, spans)
    SELECT chat.shard, wanted, subject_number, 1, 1, subject_name, '{}' WHERE subject_name IS NOT NULL
    ON CONFLICT DO NOTHING;
    chat.last_seq := greatest(chat.last_seq, at_seq);
    chat.version := at_id;
    chat.activity := greatest(chat.activity, least(at_id, id_at(at_ms) + 1));
    chat.writers := ARRAY(SELECT DISTINCT unnest(chat.writers || writer) WHERE wanted & :PAIR_BIT <> 0);
    PERFORM save_conversation(chat, chat.members, for_relay => true);
END $$;

-- Erasure. ---------------------------------------------------------------------------------------

-- Goes through some of their conversations. What they wrote or what names them is deleted, and at the
-- end of each they leave. False if they are in none.
CREATE OR REPLACE FUNCTION forget_in_conversations(shards int8[], whose int8) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    own conversation_members;
    chat conversations;
    theirs int8[];
    reached int8;
    first_id int8;
    had_any bool := false;
BEGIN
    PERFORM require_shards(shards);
    FOR round IN 1 .. 20 LOOP
        PERFORM name FROM conversation_members WHERE member + 0 = whose AND shard::int8 = ANY (shards) LIMIT 1;
        EXIT WHEN NOT FOUND;
        had_any := true;
        first_id := take_ids(201);
        SELECT * INTO own FROM conversation_members
        WHERE member + 0 = whose AND shard::int8 = ANY (shards) LIMIT 1;
        EXIT WHEN NOT FOUND;
        SELECT * INTO chat FROM conversations WHERE (shard, id) = (own.shard, own.conversation);
        SELECT array_agg(seq ORDER BY seq) FILTER (WHERE author = whose OR subject = own.name),
               CASE WHEN count(*) = 200 THEN max(seq) END INTO theirs, reached
        FROM (SELECT * FROM messages WHERE (shard, conversation) = (chat.shard, chat.id) AND seq > own.erased_to
              ORDER BY seq LIMIT 200) AS next;
        PERFORM tally_messages(chat, int8range(own.erased_to + 1, reached + 1), -1, whose);
        UPDATE messages
        SET (version, author, author_name, key, text, data, attachments, subject) =
            (nth_id(first_id, array_position(theirs, seq)), NULL, NULL, NULL, NULL, NULL, NULL, nullif(subject, own.name))
        WHERE (shard, conversation) = (chat.shard, chat.id) AND seq = ANY (theirs);

        chat.version := nth_id(first_id, 201);
        IF reached IS NOT NULL THEN
            UPDATE conversation_members SET erased_to = reached
            WHERE (shard, conversation, member) = (own.shard, own.conversation, whose);
        ELSE
            DELETE FROM conversation_members WHERE (shard, conversation, member) = (own.shard, own.conversation, whose);
            chat.members := array_remove(chat.members, whose);
            chat.writers := array_remove(chat.writers, whose);
            chat.owner := CASE chat.owner WHEN whose THEN chat.members[1] ELSE chat.owner END;
            chat.data := CASE WHEN chat.members <> '{}' THEN chat.data END;
            chat.described := chat.version;
        END IF;
        PERFORM save_versions(chat, first_id);
    END LOOP;
    RETURN had_any;
END $$;

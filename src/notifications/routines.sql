-- The clock row is the lock of a server's notices and inboxes, so positions are in commit order.

-- name: late_causes
SELECT FROM (VALUES (false), (true)) AS kind(repeats),
LATERAL (SELECT noted_us FROM pending_notifications
         WHERE noted_us > 0 AND is_repeat = repeats AND shard NOT IN (TABLE foreign_shards)
         ORDER BY due_at LIMIT 1) AS first
WHERE abs(date_part('epoch', now()) * 1000 - noted_us / 1000) > :LATE_MS

-- name: notifications_routines

CREATE OR REPLACE FUNCTION pack_cause(
    type int8, recipient int8, about int8, subject int8, actor int8, since int8)
RETURNS bytea LANGUAGE sql IMMUTABLE AS $$
    SELECT int8send(type) || int8send(coalesce(recipient, 0)) || int8send(coalesce(about, 0))
           || int8send(coalesce(subject, 0)) || int8send(actor) || int8send(coalesce(since, 0))
$$;

CREATE OR REPLACE FUNCTION queue_causes(in_shard int2, packed bytea, may_repeat bool DEFAULT false)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO pending_notifications (shard, since, noted_us, is_repeat, causes)
    SELECT in_shard, last_id, (date_part('epoch', clock_timestamp()) * 1000000)::int8, may_repeat, packed
    FROM clock WHERE packed IS NOT NULL;
END $$;

-- The listener. The acts of one call are either all new posts, or none.
CREATE OR REPLACE FUNCTION queue_notifications(acts act[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF (acts[1]).kind = :ACT_POST_LINKED THEN
        PERFORM queue_causes((acts[1]).shard, string_agg(pack_cause(type, recipient, about, id, author, id), ''))
        FROM unnest(acts) AS done,
        LATERAL (SELECT * FROM posts WHERE (shard, id) = (done.shard, done.post) OFFSET 0) AS body,
        LATERAL (
            SELECT :NOTIFY_REPLY, NULL::int8, reply_to WHERE reply_to IS NOT NULL
            UNION ALL SELECT :NOTIFY_QUOTE, NULL, repost_of WHERE repost_of > 0 AND num_nonnulls(text, data) > 0
            UNION ALL SELECT :NOTIFY_REPOST, NULL, repost_of
                      WHERE repost_of > 0 AND num_nonnulls(text, data, traits -> 'audience') = 0
                        AND NOT is_unlisted(traits)
            UNION ALL SELECT :NOTIFY_MENTION, jsonb_array_elements_text(traits -> 'mentions')::int8, NULL
        ) AS cause(type, recipient, about);
    ELSE
        PERFORM queue_causes((acts[1]).shard, string_agg(pack_cause(
            CASE WHEN kind IN (:ACT_LIKE_CREATED, :ACT_LIKE_DELETED) THEN :NOTIFY_LIKE
                 WHEN kind IN (:ACT_REACTION_CREATED, :ACT_REACTION_DELETED) THEN :NOTIFY_REACTION
                 WHEN kind IN (:ACT_FOLLOW_CREATED, :ACT_FOLLOW_DELETED) THEN :NOTIFY_FOLLOW
                 WHEN kind = :ACT_FOLLOW_REQUEST_ACCEPTED THEN :NOTIFY_FOLLOW_ACCEPTED
                 WHEN original IS NULL THEN :NOTIFY_FOLLOW_REQUEST ELSE :NOTIFY_REPOST END,
            other, coalesce(original, post), NULL, actor, since), ''))
        FROM unnest(acts)
        WHERE original IS NOT NULL OR kind NOT IN (:ACT_POST_DELETED, :ACT_POST_HIDDEN, :ACT_POST_SHOWN);
    END IF;
END $$;

-- A row that is due far ahead was claimed before the wall clock was set back.
CREATE OR REPLACE FUNCTION claim_causes(most int8, takes_repeats bool) RETURNS SETOF pending_notifications
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(fence()), require_version(), commit_lazily();
    RETURN QUERY
    UPDATE pending_notifications AS stored SET due_at = now() + interval '3 seconds', is_repeat = true
    FROM (VALUES (false), (true)) AS kind(repeats),
    LATERAL (SELECT ctid FROM pending_notifications
             WHERE noted_us > 0 AND is_repeat = repeats AND (takes_repeats OR NOT repeats)
               AND due_at NOT BETWEEN now() AND now() + interval '8 seconds' AND shard NOT IN (TABLE foreign_shards)
             ORDER BY due_at LIMIT most FOR UPDATE SKIP LOCKED) AS due
    WHERE stored.ctid = due.ctid
    RETURNING since, serial, noted_us, due_at, shard, repeats, causes;
END $$;

-- A row whose shard has left meanwhile is delivered again from its new server.
CREATE OR REPLACE FUNCTION complete_causes(shards int8[], sinces int8[], serials int8[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(fence()), require_version(), commit_lazily();
    DELETE FROM pending_notifications AS stored USING unnest(shards, sinces, serials) AS q(shard, since, serial)
    WHERE stored.shard = ANY (ARRAY[q.shard]) AND (stored.since, stored.serial) = (q.since, q.serial)
      AND q.shard NOT IN (TABLE foreign_shards);
END $$;

CREATE OR REPLACE FUNCTION log_inboxes(at_id int8, owners int8[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO changes (position, kind, post, author, sources)
    SELECT at_id, :CHANGE_INBOX, 0, owners[1],
           string_agg(DISTINCT int8send(:CHANGE_INBOX::int8) || int8send(owner) || int8send(0::int8), '')
    FROM unnest(owners) AS owner WHERE owner <> owners[1];
END $$;

-- Makes room for one more notice. Two that are alike in being seen and read become the later of them,
-- so whichever member shows, the group stays as seen and as read as it was.
CREATE OR REPLACE FUNCTION merge_notices(whose int8, in_group int8) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    last_seen int8 := coalesce((SELECT seen FROM inboxes WHERE (shard, owner) = (shard_of(whose), whose)), 0);
    pair record;
    gone notices;
BEGIN
    SELECT position AS earlier, lead(position) OVER rising AS later INTO pair
    FROM notices WHERE group_id = in_group WINDOW rising AS (ORDER BY position)
    ORDER BY (lead(position) OVER rising > last_seen) = (position > last_seen)
             AND lead(is_read) OVER rising = is_read DESC NULLS LAST, position
    LIMIT 1;
    DELETE FROM notices WHERE (group_id, position) = (in_group, pair.earlier) RETURNING * INTO gone;
    UPDATE notices
    SET since = least(since, gone.since), until = greatest(until, gone.until),
        actors = (actors || gone.actors)[:4 * :MEMBERS_HELD]
    WHERE (group_id, position) = (in_group, pair.later);
END $$;

-- Adds a notice, unless the group has had that news, so it is safe to repeat. A busy group does not
-- remember all its actors, and there a repeat is known by its times. `all_actors` are arrays, and NULL for
-- news without members. `all_shown` are members who would show; the first whom the group has not had yet
-- makes an act, so that liking again and again makes only one.
CREATE OR REPLACE FUNCTION deliver_news(
    recipients int8[], group_ids int8[], types int8[], subjects int8[], sinces int8[], untils int8[],
    are_repeats int8[], all_actors text[], all_shown text[], type_names text[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(recipients));
    news record;
    had record;
    acts act[];
BEGIN
    PERFORM require_local(recipients), log_inboxes(first_id, recipients);
    FOR news IN
        SELECT q.*, listed::int8[] AS actors
        FROM unnest(recipients, group_ids, types, subjects, sinces, untils, are_repeats, all_actors, all_shown,
                    type_names)
            WITH ORDINALITY AS q(recipient, group_id, type, subject, since, until, is_repeat, listed, shown,
                                 type_name, n)
        WHERE listed IS NOT NULL
          AND NOT is_erased((SELECT state FROM users WHERE (shard, number) = (shard_of(recipient), recipient)))
        ORDER BY n
    LOOP
        SELECT min(since) AS since, max(until) AS until, min(position) AS first,
               count(*) FILTER (WHERE n = 1) AS notices, coalesce(array_agg(actor), '{}') AS actors INTO had
        FROM notices, unnest(actors) WITH ORDINALITY AS member(actor, n) WHERE group_id = news.group_id;
        IF had.first IS NOT NULL THEN
            CONTINUE WHEN had.until >= news.until AND (news.actors <@ had.actors OR (
                news.is_repeat > 0 AND had.since <= news.since AND cardinality(had.actors) >= :MEMBERS_HELD));
            -- One who comes again takes the place of their own notice.
            DELETE FROM notices
            WHERE group_id = news.group_id AND position > had.first AND actors = news.actors[1:1] AND actors <> '{0}';
            IF NOT FOUND AND had.notices >= :NOTICES_MAX THEN
                PERFORM merge_notices(news.recipient, news.group_id);
            END IF;
        END IF;
        INSERT INTO notices (shard, recipient, position, group_id, type, subject, since, until, actors)
        VALUES (shard_of(news.recipient), news.recipient, nth_id(first_id, news.n), news.group_id, news.type,
                news.subject, news.since, news.until,
                CASE WHEN (news.shown::int8[] <@ news.actors) IS FALSE THEN news.actors || news.shown::int8[]
                     ELSE news.actors END);

        CONTINUE WHEN news.shown IS NULL;
        acts := acts || ARRAY(
            SELECT new_act(shard_of(news.recipient), :ACT_NOTIFICATION_CREATED, nullif(actor, 0), news.recipient,
                           CASE WHEN news.type <= :NOTIFY_MENTION THEN news.subject END,
                           details => json_build_object('id', news.group_id::text, 'type', coalesce(
                               news.type_name, (SELECT type_name FROM app_notifications
                                                WHERE type + 1 > 0 AND subject = news.subject LIMIT 1)))::text)
            FROM unnest(news.shown::int8[]) AS actor
            WHERE actor <> ALL (had.actors) OR news.type > :NOTIFY_BUILT_IN LIMIT 1);
    END LOOP;
    IF acts IS NOT NULL THEN
        PERFORM report_acts(acts);
    END IF;
END $$;

-- The commit point of all that users do to their own notifications; see enum inbox_action. An import
-- sets only the choices that were never set.
CREATE OR REPLACE FUNCTION change_inboxes(owners int8[], actions int8[], numbers int8[], texts text[])
RETURNS TABLE (ordinal int8, outcome int4, new_version int8, new_choices text) LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(owners));
    home int2;
    box inboxes;
BEGIN
    PERFORM require_local(owners), log_inboxes(first_id, owners);
    FOR n IN 1 .. cardinality(owners) LOOP
        ordinal := n;
        outcome := :WRITE_COMMITTED;
        new_version := nth_id(first_id, n);
        home := shard_of(owners[n]);
        SELECT * INTO box FROM inboxes WHERE (shard, owner) = (home, owners[n]);
        box := ROW(owners[n], coalesce(box.seen, 0), new_version, home, coalesce(box.choices, '{}'),
                   coalesce(box.muted_threads, '{}'));

        CASE actions[n]
        WHEN :INBOX_SEE THEN
            box.seen := greatest(box.seen, least(numbers[n], first_id - 1));
        WHEN :INBOX_READ THEN
            UPDATE notices SET is_read = true WHERE group_id = numbers[n] AND recipient + 0 = owners[n];
            outcome := CASE WHEN FOUND THEN :WRITE_COMMITTED ELSE :WRITE_NEEDLESS END;
        WHEN :INBOX_MUTE THEN
            box.muted_threads := ARRAY(SELECT DISTINCT unnest(box.muted_threads || texts[n]::int8[]) ORDER BY 1);
        WHEN :INBOX_UNMUTE THEN
            box.muted_threads := array_remove(box.muted_threads, numbers[n]);
        WHEN :INBOX_CHOOSE THEN
            box.choices := box.choices || texts[n]::jsonb;
        WHEN :INBOX_IMPORT_CHOICES THEN
            box.choices := texts[n]::jsonb || box.choices;
        END CASE;

        IF is_erased((SELECT state FROM users WHERE (shard, number) = (home, owners[n]))) THEN
            outcome := :WRITE_ERASED;
        ELSIF cardinality(box.muted_threads) > :MUTED_THREADS_MAX
              OR (SELECT count(*) FROM jsonb_object_keys(box.choices)) > :CHOICES_MAX THEN
            outcome := :WRITE_OVER_LIMIT;
        ELSIF outcome = :WRITE_COMMITTED THEN
            INSERT INTO inboxes SELECT box.*
            ON CONFLICT (shard, owner) DO UPDATE
            SET seen = excluded.seen, version = excluded.version, choices = excluded.choices,
                muted_threads = excluded.muted_threads;
        END IF;
        new_choices := box.choices;
        RETURN NEXT;
    END LOOP;
END $$;

-- The commit point of a notification of the app's own. Its retry keys start with a line feed, which
-- those of posts cannot.
CREATE OR REPLACE FUNCTION commit_app_notifications(
    recipients int8[], types int8[], subjects int8[], actors int8[], fingerprints int8[],
    type_names text[], retry_keys text[], keys text[], datas text[])
RETURNS TABLE (ordinal int8, outcome int4, stored app_notifications) LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(recipients));
    home int2;
    retry idempotency;
BEGIN
    PERFORM require_local(recipients);
    FOR n IN 1 .. cardinality(recipients) LOOP
        ordinal := n;
        home := shard_of(recipients[n]);
        SELECT * INTO retry FROM idempotency
        WHERE (shard, author, key) = (home, recipients[n], E'\n' || retry_keys[n]);
        SELECT * INTO stored FROM (
            SELECT * FROM app_notifications WHERE (shard, recipient, id) = (home, recipients[n], retry.post)
            UNION ALL SELECT * FROM app_notifications WHERE recipient = recipients[n] AND key = keys[n]) AS earlier;
        outcome := CASE
            WHEN is_erased((SELECT state FROM users WHERE (shard, number) = (home, recipients[n])))
                THEN :COMMIT_ERASED
            WHEN retry.fingerprint <> fingerprints[n] THEN :COMMIT_RETRY_DIFFERS
            WHEN stored.id IS NULL THEN :COMMIT_CREATED
            WHEN retry.created THEN :COMMIT_REPEATED ELSE :COMMIT_KEY_KNOWN END;
        IF outcome = :COMMIT_CREATED THEN
            INSERT INTO app_notifications
            VALUES (recipients[n], nth_id(first_id, n), types[n], subjects[n], actors[n], home, type_names[n],
                    keys[n], datas[n])
            RETURNING * INTO stored;
            PERFORM queue_causes(home, pack_cause(stored.type, stored.recipient, NULL, stored.subject, stored.actor,
                                                  stored.id), may_repeat => true);
        END IF;
        IF outcome IN (:COMMIT_CREATED, :COMMIT_KEY_KNOWN) AND retry_keys[n] IS NOT NULL THEN
            INSERT INTO idempotency (shard, author, key, fingerprint, post, created)
            VALUES (home, recipients[n], E'\n' || retry_keys[n], fingerprints[n], stored.id, outcome = :COMMIT_CREATED)
            ON CONFLICT (shard, author, key) DO UPDATE SET post = excluded.post;
        END IF;
        RETURN NEXT;
    END LOOP;
END $$;

-- Each of these two removes a small batch, and says whether there may be more.
CREATE OR REPLACE FUNCTION sweep_notifications(keep_ms int8) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    oldest_kept int8 := id_at(trusted_now_ms() - keep_ms);
    notices_gone int8;
    others_gone int8;
BEGIN
    PERFORM pg_advisory_xact_lock_shared(fence()), require_version(), commit_lazily();
    DELETE FROM notices WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM notices
        WHERE type + 0 > 0 AND position < oldest_kept AND shard NOT IN (TABLE foreign_shards)
        ORDER BY position LIMIT 1000 FOR UPDATE SKIP LOCKED));
    GET DIAGNOSTICS notices_gone = ROW_COUNT;
    DELETE FROM app_notifications WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM app_notifications
        WHERE type + 0 > 0 AND id < oldest_kept AND shard NOT IN (TABLE foreign_shards)
        ORDER BY id LIMIT 1000 FOR UPDATE SKIP LOCKED));
    GET DIAGNOSTICS others_gone = ROW_COUNT;
    RETURN 1000 IN (notices_gone, others_gone);
END $$;

CREATE OR REPLACE FUNCTION forget_app_actor(shards int8[], whose int8) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    recipients int8[];
BEGIN
    PERFORM require_shards(shards), take_ids(1) FROM app_notifications WHERE actor + 0 <> 0 AND actor = whose LIMIT 1;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    WITH gone AS (
        DELETE FROM app_notifications WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM app_notifications
            WHERE actor + 0 <> 0 AND actor = whose AND shard::int8 = ANY (shards) LIMIT 1000))
        RETURNING recipient
    )
    SELECT array_agg(recipient) INTO recipients FROM gone;
    IF recipients IS NOT NULL THEN
        PERFORM log_inboxes(take_ids(1), recipients);
    END IF;
    RETURN recipients IS NOT NULL;
END $$;

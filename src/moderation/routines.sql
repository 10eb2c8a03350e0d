-- The clock row is the lock of a server's reports.

-- name: moderation_routines

-- A copy is added as text, since jsonb would respell its numbers and drop its nulls.
CREATE OR REPLACE FUNCTION with_copy(shown jsonb, copy text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT left(jsonb_strip_nulls(shown)::text, -1) || coalesce(', "copy": ' || copy, '') || '}'
$$;

CREATE OR REPLACE FUNCTION state_name(state int8) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE state WHEN :ITEM_OPEN THEN 'open' WHEN :ITEM_RESOLVED THEN 'resolved' ELSE 'dismissed' END
$$;

CREATE OR REPLACE FUNCTION show_item(item report_items) RETURNS text LANGUAGE sql STABLE AS $$
    SELECT with_copy(
        CASE WHEN item.post <= 0 THEN item.about
             ELSE item.about - 'user' || jsonb_build_object('author', item.about -> 'user') END
        || jsonb_build_object('id', item.id::text, 'count', item.count, 'reasons', item.reasons,
                              'state', state_name(item.state), 'created_at', time_of_id(item.id)),
        item.copy)
$$;

-- The listener.
CREATE OR REPLACE FUNCTION log_rulings(acts act[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(acts));
BEGIN
    INSERT INTO moderation_log (shard, id, moderator, subject, in_group, is_erasure, shown)
    SELECT shard, nth_id(first_id, ordinality), actor, other, in_group, erases,
           CASE WHEN erases THEN details::jsonb - 'user' ELSE details::jsonb END
    FROM unnest(acts) WITH ORDINALITY,
    LATERAL (SELECT details::jsonb ->> 'action' = 'user.erased') AS action(erases);
END $$;

CREATE OR REPLACE FUNCTION refusal_of(known users, their_name text) RETURNS int4 LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN is_erased(known.state) THEN :WRITE_ERASED WHEN known.name <> their_name THEN :WRITE_COLLISION END
$$;

-- A target counts once, so a repeat spends nothing.
CREATE OR REPLACE FUNCTION spend_report(whose int8, target int8, most int8, their_name text) RETURNS int4
LANGUAGE plpgsql AS $$
DECLARE
    today int8 := (take_ids(1) >> :ID_TIME_SHIFT) / 86400000;
    refusal int4;
    spent int8[];
BEGIN
    PERFORM require_local(ARRAY[whose]);
    refusal := refusal_of(know_user(whose, their_name), their_name);
    SELECT targets INTO spent FROM report_quotas WHERE (shard, reporter, day) = (shard_of(whose), whose, today);
    IF refusal IS NOT NULL OR target = ANY (spent) THEN
        RETURN coalesce(refusal, :WRITE_COMMITTED);
    ELSIF cardinality(spent) >= most THEN
        RETURN :WRITE_OVER_LIMIT;
    END IF;
    INSERT INTO report_quotas (shard, reporter, day, targets) VALUES (shard_of(whose), whose, today, spent || target)
    ON CONFLICT (shard, reporter) DO UPDATE SET day = excluded.day, targets = excluded.targets;
    RETURN :WRITE_COMMITTED;
END $$;

CREATE OR REPLACE FUNCTION count_reason(reasons jsonb, reason text) RETURNS jsonb LANGUAGE sql STABLE AS $$
    SELECT reasons || jsonb_build_object(name, coalesce((reasons -> name)::int8, 0) + 1)
    FROM (SELECT CASE WHEN reasons ? reason OR count(*) < :REASONS_IN_AN_ITEM THEN reason ELSE 'other' END
          FROM jsonb_object_keys(reasons)) AS counted(name)
$$;

-- The commit point of a report. It has no outcome if the post is deleted. A new reporter opens a
-- closed item again.
CREATE OR REPLACE FUNCTION file_report(
    home int2, on_post int8, on_user int8, by_user int8, user_name text, by_name text, why text, remarks text,
    seen text, request_key text, more jsonb, OUT outcome int4, OUT item_id int8)
LANGUAGE plpgsql AS $$
DECLARE
    at_id int8 := take_ids(1);
    body posts;
    stored report_items;
BEGIN
    PERFORM require_local(ARRAY[home]);
    IF on_post <= 0 THEN
        outcome := refusal_of(know_user(on_user, user_name), user_name);
    ELSE
        SELECT * INTO body FROM posts WHERE (shard, id) = (home, on_post);
        user_name := body.author_name;
    END IF;
    IF outcome IS NOT NULL OR user_name IS NULL THEN
        RETURN;
    END IF;

    SELECT * INTO stored FROM report_items WHERE (shard, subject, post) = (home, on_user, on_post);
    item_id := coalesce(stored.id, at_id);
    SELECT CASE WHEN retry_key = request_key THEN :WRITE_COMMITTED ELSE :WRITE_NEEDLESS END INTO outcome
    FROM reports WHERE reporter = by_user AND reporter + 0 <> 0 AND item = item_id;
    IF FOUND THEN
        RETURN;
    END IF;

    outcome := :WRITE_COMMITTED;
    INSERT INTO reports (shard, item, id, reporter, reporter_name, reason, text, copy, retry_key)
    VALUES (home, item_id, at_id, by_user, by_name, why, nullif(remarks, ''),
            CASE WHEN hashtextextended(seen, 0) <> stored.last_copy THEN seen END, request_key);
    INSERT INTO report_items AS item
        (shard, subject, post, id, position, in_group, state, count, last_copy, about, reasons, copy)
    VALUES (home, on_user, on_post, at_id, at_id, (body.traits -> 'group')::int8, :ITEM_OPEN, 1,
            hashtextextended(seen, 0),
            jsonb_strip_nulls(jsonb_build_object('post', body.id::text, 'user', user_name,
                                                 'group', body.traits -> 'shown' -> 'group')) || coalesce(more, '{}'),
            count_reason('{}', why), seen)
    ON CONFLICT (shard, subject, post) DO UPDATE
    SET state = :ITEM_OPEN, position = CASE item.state WHEN :ITEM_OPEN THEN item.position ELSE at_id END,
        count = item.count + 1, last_copy = excluded.last_copy, reasons = count_reason(item.reasons, why)
    RETURNING * INTO stored;
    PERFORM report_act(new_act(
        home, :ACT_REPORT_CREATED, by_user, on_user, body.id,
        details => (stored.about || jsonb_build_object('report', item_id::text, 'reason', why,
                                                       'count', stored.count))::text));
END $$;

CREATE OR REPLACE FUNCTION set_item_state(home int2, item_id int8, wanted int8, ruling jsonb) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    at_id int8 := take_ids(1);
    item report_items;
BEGIN
    PERFORM require_local(ARRAY[home]);
    SELECT * INTO item FROM report_items WHERE id = item_id AND count > 0;
    IF item.state <> wanted THEN
        UPDATE report_items SET state = wanted, position = at_id
        WHERE (shard, subject, post) = (item.shard, item.subject, item.post) RETURNING * INTO item;
        PERFORM report_ruling(
            home, ruling, 'report.' || CASE wanted WHEN :ITEM_OPEN THEN 'reopened' ELSE state_name(wanted) END,
            item.subject, CASE WHEN item.post > 0 THEN item.post END, item.in_group,
            item.about || jsonb_build_object('report', item_id::text));
    END IF;
    RETURN CASE WHEN item.id IS NOT NULL THEN show_item(item) END;
END $$;

-- Removes some of their reports, and each item that then has none. The caller has the clock.
CREATE OR REPLACE FUNCTION remove_items(items report_items[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    old report_items;
    room int8 := 2000;
    removed int8;
BEGIN
    FOREACH old IN ARRAY items LOOP
        DELETE FROM reports WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM reports WHERE (shard, item) = (old.shard, old.id) LIMIT room));
        GET DIAGNOSTICS removed = ROW_COUNT;
        room := room - removed;
        EXIT WHEN room = 0;
        DELETE FROM report_items WHERE (shard, subject, post) = (old.shard, old.subject, old.post);
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION closed_items(before int8) RETURNS report_items[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT item FROM (VALUES (:ITEM_RESOLVED), (:ITEM_DISMISSED)) AS closed(wanted),
        LATERAL (SELECT item FROM report_items AS item
                 WHERE state = wanted AND position < before AND position + 0 > 0
                   AND shard NOT IN (TABLE foreign_shards)
                 ORDER BY position LIMIT 50) AS oldest);
END $$;

-- False if there were none.
CREATE OR REPLACE FUNCTION sweep_reports(keep_ms int8) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    before int8 := id_at(trusted_now_ms() - keep_ms);
BEGIN
    IF cardinality(closed_items(before)) = 0 THEN
        RETURN false;
    END IF;
    PERFORM take_ids(1), require_version();
    PERFORM remove_items(closed_items(before));
    RETURN true;
END $$;

-- What they have reported or ruled stays, without them. That they were erased stays too.
CREATE OR REPLACE FUNCTION forget_in_moderation(shards int8[], whose int8) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    items report_items[];
    had_any bool;
BEGIN
    PERFORM take_ids(1), require_shards(shards);
    items := ARRAY(SELECT item FROM report_items AS item
                   WHERE subject = whose AND subject + 0 <> 0 AND shard::int8 = ANY (shards) LIMIT 100);
    PERFORM remove_items(items);
    UPDATE reports SET reporter = NULL, reporter_name = NULL, text = NULL, retry_key = NULL WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM reports
        WHERE reporter = whose AND reporter + 0 <> 0 AND shard::int8 = ANY (shards) LIMIT 1000));
    had_any := FOUND OR cardinality(items) > 0;
    DELETE FROM moderation_log WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM moderation_log
        WHERE subject = whose AND subject + 0 <> 0 AND NOT is_erasure AND shard::int8 = ANY (shards) LIMIT 1000));
    had_any := had_any OR FOUND;
    UPDATE moderation_log SET moderator = NULL, shown = shown - 'by' WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM moderation_log
        WHERE moderator = whose AND moderator + 0 <> 0 AND shard::int8 = ANY (shards) LIMIT 1000));
    RETURN had_any OR FOUND;
END $$;

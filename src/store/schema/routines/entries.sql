-- Routines for entries, on their owner's server; see feed/entry.h. The clock row is their lock.

-- name: routines_entries
-- See CHOSE_BOOKMARK. `kinds` is the setting reactions.kinds.
CREATE OR REPLACE FUNCTION choice_bits(chosen entries, kinds text) RETURNS int8
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE chosen.collection
        WHEN :COLLECTION_BOOKMARKS THEN :CHOSE_BOOKMARK
        WHEN :COLLECTION_VOTES THEN (chosen.tag + 1) << :CHOSE_OPTION_SHIFT
        ELSE coalesce(1::int8 << (:CHOSE_KINDS_SHIFT - 1
                                  + array_position(string_to_array(kinds, ','), chosen.name)), 0)
    END
$$;

-- Takes entries on posts that have begun, with a step of 1, or ended, with -1. It adds to the
-- sub-counters, and has their owners' state loaded again.
CREATE OR REPLACE FUNCTION count_entries(changed entries[], step int8) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    WITH counted AS (
        INSERT INTO tallies (shard, post, tag, count)
        SELECT shard, target, tag, step * count(*) FROM unnest(changed)
        WHERE collection >= :COLLECTION_REACTIONS AND is_counted(owner, target) GROUP BY 1, 2, 3
        ON CONFLICT (shard, post, tag) DO UPDATE SET count = tallies.count + excluded.count
        RETURNING post
    )
    INSERT INTO pending_changes (posts, reader_changes)
    SELECT ARRAY(TABLE counted), string_agg(DISTINCT reader_change(owner, :READER_RELOAD, 0), '')
    FROM unnest(changed) HAVING count(*) > 0;
END $$;

-- This server's share of a post's tallies, packed: how many there are, and then tag, count ...
CREATE OR REPLACE FUNCTION packed_tallies(of_post int8) RETURNS SETOF bytea LANGUAGE sql STABLE AS $$
    SELECT int8send(count(*)) || coalesce(string_agg(int8send(tag) || int8send(total), ''), '')
    FROM (SELECT tag, sum(count)::int8 FROM tallies
          WHERE post = of_post AND shard NOT IN (TABLE foreign_shards)
          GROUP BY tag HAVING sum(count) <> 0) AS summed(tag, total)
$$;

-- An entry that has ended keeps its row, so that no import brings it back.
CREATE OR REPLACE FUNCTION save_entry(saved entries) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO entries SELECT saved.*
    ON CONFLICT (shard, owner, collection, tag, target) DO UPDATE
    SET since = excluded.since, until_ms = excluded.until_ms, name = excluded.name;
END $$;

CREATE OR REPLACE FUNCTION load_entry(whose int8, in_collection int8, with_tag int8, on_target int8)
RETURNS entries LANGUAGE plpgsql AS $$
DECLARE
    entry entries;
BEGIN
    SELECT * INTO entry FROM entries
    WHERE (shard, owner, collection, tag, target) = (shard_of(whose), whose, in_collection, with_tag, on_target);
    RETURN ROW(whose, in_collection, with_tag, on_target, entry.since, entry.until_ms, shard_of(whose),
               entry.name)::entries;
END $$;

-- False if there was none.
CREATE OR REPLACE FUNCTION end_entry(whose int8, in_collection int8, on_target int8) RETURNS bool
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE entries SET since = 0
    WHERE (shard, owner, collection, tag, target) = (shard_of(whose), whose, in_collection, 0, on_target)
      AND since <> 0;
    RETURN FOUND;
END $$;

CREATE OR REPLACE FUNCTION lacks_room(entry entries, most int8) RETURNS bool LANGUAGE plpgsql AS $$
BEGIN
    RETURN coalesce(entry.since, 0) = 0 AND most > 0 AND (
        SELECT count(*) = most FROM (
            SELECT FROM entries
            WHERE (shard, owner, collection, tag) = (entry.shard, entry.owner, entry.collection, entry.tag)
              AND since > 0 LIMIT most) AS held);
END $$;

CREATE OR REPLACE FUNCTION report_entry(was entries, becomes entries) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF was.collection = :COLLECTION_REACTIONS THEN
        PERFORM report_act(new_act(
            was.shard, CASE WHEN becomes.since > 0 THEN :ACT_REACTION_CREATED ELSE :ACT_REACTION_DELETED END,
            was.owner, post => was.target, since => nullif(becomes.since, 0),
            details => json_build_object('kind', coalesce(becomes.name, was.name))::text));
    ELSIF was.collection = :COLLECTION_FOLLOW_REQUESTS THEN
        PERFORM report_act(new_act(
            was.shard,
            CASE WHEN becomes.since > 0 THEN :ACT_FOLLOW_REQUEST_CREATED ELSE :ACT_FOLLOW_REQUEST_DELETED END,
            was.owner, was.target, since => nullif(becomes.since, 0)));
    END IF;
END $$;

-- The commit point of an entry, or of its end. An import gives the id at which its entry began, and
-- sets only what was never set. A list begins with its first member, and its end is that of all its
-- members. A vote takes the place of the one before.
CREATE OR REPLACE FUNCTION change_entries(
    owners int8[], collections int8[], tags int8[], targets int8[], actions int8[], limits int8[],
    sinces int8[], untils int8[], owner_names text[], names text[])
RETURNS TABLE (ordinal int8, outcome int4, outbox_id int8) LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(owners));
    at_id int8;
    actor users;
    was entries;
    becomes entries;
    whole entries; -- the list of a member, or the earlier vote
    relation relations;
    wanted bool;
    begun entries[];
    ended entries[];
BEGIN
    PERFORM require_local(owners);
    FOR n IN 1 .. cardinality(owners) LOOP
        ordinal := n;
        outbox_id := NULL;
        at_id := nth_id(first_id, n);
        wanted := actions[n] = :ACTION_BEGIN;
        SELECT * INTO actor FROM users WHERE shard = shard_of(owners[n]) AND number = owners[n];
        was := load_entry(owners[n], collections[n], tags[n], targets[n]);
        whole := NULL;
        relation := NULL;
        IF wanted AND was.collection = :COLLECTION_LIST_MEMBERS THEN
            whole := load_entry(was.owner, :COLLECTION_LISTS, 0, was.tag);
        ELSIF wanted AND was.collection = :COLLECTION_FOLLOW_REQUESTS THEN
            relation := load_relation(was.owner, was.target);
        ELSIF was.collection = :COLLECTION_VOTES THEN
            SELECT * INTO whole FROM entries
            WHERE (shard, owner, target) = (was.shard, was.owner, was.target) AND since + 0 > 0
              AND collection + 0 >= :COLLECTION_BOOKMARKS AND collection + 0 = :COLLECTION_VOTES
              AND tag <> was.tag;
        END IF;

        outcome := CASE
            WHEN is_erased(actor.state) THEN :WRITE_ERASED
            WHEN actor.name <> nullif(owner_names[n], '') THEN :WRITE_COLLISION
            WHEN actions[n] = :ACTION_LAPSE AND (was.until_ms <= trusted_now_ms()) IS NOT TRUE
                THEN :WRITE_NEEDLESS
            WHEN sinces[n] > 0 AND (was.since IS NOT NULL OR whole.since = 0
                                    OR whole.collection = :COLLECTION_VOTES) THEN :WRITE_NEEDLESS
            WHEN NOT wanted OR was.since > 0 THEN :WRITE_COMMITTED
            WHEN greatest(relation.blocking, relation.blocked) > 0 THEN :WRITE_BLOCKED
            WHEN relation.following > 0 THEN :WRITE_NEEDLESS
            WHEN lacks_room(was, limits[n]) THEN :WRITE_OVER_LIMIT
            WHEN whole.collection = :COLLECTION_LISTS AND lacks_room(whole, :LISTS_MAX)
                THEN :WRITE_TOO_MANY_LISTS
            ELSE :WRITE_COMMITTED
        END;
        IF outcome <> :WRITE_COMMITTED THEN
            RETURN NEXT;
            CONTINUE;
        END IF;

        IF actor.name IS NULL THEN
            INSERT INTO users (shard, number, name) VALUES (was.shard, was.owner, nullif(owner_names[n], ''))
            ON CONFLICT (shard, number) DO UPDATE SET name = excluded.name;
        END IF;
        becomes := was;
        becomes.since := next_flag(was.since, wanted, coalesce(nullif(sinces[n], 0), at_id));
        becomes.until_ms := CASE WHEN wanted THEN nullif(untils[n], 0) END;
        becomes.name := CASE WHEN wanted THEN nullif(names[n], '') END;
        PERFORM save_entry(becomes);
        IF sinces[n] = 0 AND flip(was.since, becomes.since) <> 0 THEN
            PERFORM report_entry(was, becomes);
        END IF;

        IF whole.collection = :COLLECTION_LISTS AND coalesce(whole.since, 0) = 0 THEN
            whole.since := becomes.since;
            whole.name := becomes.name;
            PERFORM save_entry(whole);
        ELSIF whole.collection = :COLLECTION_VOTES THEN
            whole.since := 0;
            PERFORM save_entry(whole);
            ended := ended || whole;
        ELSIF was.collection = :COLLECTION_LISTS AND NOT wanted THEN
            UPDATE entries SET since = 0, name = NULL
            WHERE (shard, owner, collection, tag) = (was.shard, was.owner, :COLLECTION_LIST_MEMBERS, was.target)
              AND since > 0;
        END IF;

        IF was.collection <= :COLLECTION_LIST_MEMBERS THEN
            outbox_id := at_id;
            INSERT INTO outbox (id, kind, actor) VALUES (at_id, :OUTBOX_ENTRY, was.owner);
            INSERT INTO changes (position, kind, post, author)
            VALUES (at_id,
                    CASE flip(was.since, becomes.since)
                         WHEN CASE was.collection WHEN :COLLECTION_MUTED_WORDS THEN 1 ELSE -1 END
                         THEN :CHANGE_AUTHOR_LOST ELSE :CHANGE_RELATIONS END,
                    was.target, was.owner);
        ELSIF was.collection >= :COLLECTION_BOOKMARKS AND flip(was.since, becomes.since) = 1 THEN
            begun := begun || becomes;
        ELSIF was.collection >= :COLLECTION_BOOKMARKS AND flip(was.since, becomes.since) = -1 THEN
            ended := ended || was;
        END IF;
        RETURN NEXT;
    END LOOP;
    IF num_nonnulls(begun, ended) > 0 THEN
        PERFORM count_entries(begun, 1), count_entries(ended, -1);
    END IF;
END $$;

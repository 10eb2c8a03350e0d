-- Routines that write relations. The clock row, which each takes first, is their lock.

-- name: routines_relations

-- The row between two users, or a blank one that is not stored yet.
CREATE OR REPLACE FUNCTION load_relation(of_owner int8, to_other int8) RETURNS relations
LANGUAGE plpgsql AS $$
DECLARE
    relation relations;
BEGIN
    SELECT * INTO relation FROM relations
    WHERE shard = shard_of(of_owner) AND owner = of_owner AND other = to_other;
    relation.shard := shard_of(of_owner);
    relation.owner := of_owner;
    relation.other := to_other;
    RETURN relation;
END $$;

-- 1 if a flag has begun, -1 if it has ended, else 0.
CREATE OR REPLACE FUNCTION flip(was int8, becomes int8) RETURNS int4 LANGUAGE sql IMMUTABLE AS $$
    SELECT (coalesce(becomes, 0) > 0)::int4 - (coalesce(was, 0) > 0)::int4
$$;

-- Stores a row. Counts move only with a flag that flips, so no replay can make them drift.
-- A follow that reaches an erased user late starts their erasure again.
CREATE OR REPLACE FUNCTION save_relation(was relations, becomes relations, owner_name text)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    boundary int8;
BEGIN
    INSERT INTO relations SELECT becomes.*
    ON CONFLICT (shard, owner, other) DO UPDATE
    SET following = excluded.following, muting = excluded.muting, blocking = excluded.blocking,
        mute_until_ms = excluded.mute_until_ms, last_block = excluded.last_block, version = excluded.version,
        followed = excluded.followed, blocked = excluded.blocked,
        mirror_last_block = excluded.mirror_last_block, mirror_version = excluded.mirror_version;

    INSERT INTO users (shard, number, name, following, followers, muting, blocking)
    VALUES (becomes.shard, becomes.owner, nullif(owner_name, ''), flip(was.following, becomes.following),
            flip(was.followed, becomes.followed), flip(was.muting, becomes.muting),
            flip(was.blocking, becomes.blocking))
    ON CONFLICT (shard, number) DO UPDATE
    SET following = users.following + excluded.following,
        followers = users.followers + excluded.followers,
        muting = users.muting + excluded.muting, blocking = users.blocking + excluded.blocking,
        name = coalesce(users.name, CASE WHEN NOT is_erased(users.state) THEN excluded.name END),
        state = CASE WHEN users.state = :USER_ERASED AND excluded.followers > 0
                     THEN :USER_ERASING ELSE users.state END
    RETURNING uncounted_through INTO boundary;
    IF boundary IS NOT NULL THEN
        PERFORM discount_follows(ARRAY[becomes.owner], ARRAY[becomes.other],
                                 ARRAY[flip(was.following, becomes.following)],
                                 ARRAY[flip(was.followed, becomes.followed)]);
    END IF;
END $$;

-- Tells the owner's streams.
CREATE OR REPLACE FUNCTION log_relation(was relations, becomes relations, at_id int8)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO changes (position, kind, post, author)
    VALUES (at_id,
            CASE WHEN was.following > 0 AND (becomes.following = 0 OR flip(was.muting, becomes.muting) = 1)
                 THEN :CHANGE_AUTHOR_LOST ELSE :CHANGE_RELATIONS END,
            becomes.other, becomes.owner);
END $$;

CREATE OR REPLACE FUNCTION end_follow_request(asker relations, is_accepted bool) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF end_entry(asker.owner, :COLLECTION_FOLLOW_REQUESTS, asker.other) THEN
        PERFORM report_act(CASE WHEN is_accepted
            THEN new_act(asker.shard, :ACT_FOLLOW_REQUEST_ACCEPTED, asker.other, asker.owner, since => asker.version)
            ELSE new_act(asker.shard, :ACT_FOLLOW_REQUEST_DELETED, asker.owner, asker.other) END);
    END IF;
END $$;

-- A flag after a request. One that was already set keeps its place in the list.
CREATE OR REPLACE FUNCTION next_flag(flag int8, wanted bool, at_id int8) RETURNS int8
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN NOT wanted THEN 0 WHEN flag > 0 THEN flag ELSE at_id END
$$;

-- The commit point of a follow, mute or block, or of its end. Each limit is that of its kind. A follow,
-- its end and a block also settle a request to follow.
--
-- An import gives the id at which its flag began, and sets only what was never set. What ended
-- before either user's last erasure counts as never set, so that their export can be read back.
CREATE OR REPLACE FUNCTION change_relations(
    owners int8[], others int8[], kinds int8[], actions int8[], limits int8[], sinces int8[],
    others_erased_at int8[], untils int8[], owner_names text[], other_names text[])
RETURNS TABLE (ordinal int8, outcome int4, side relations) LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(owners));
    was relations;
    actor users;
    wanted bool;
    began int8;
BEGIN
    PERFORM require_users(owners);
    FOR n IN 1 .. cardinality(owners) LOOP
        SELECT * INTO actor FROM users WHERE shard = shard_of(owners[n]) AND number = owners[n];
        was := load_relation(owners[n], others[n]);
        IF sinces[n] > 0 AND was.version <= greatest(actor.erased_at, others_erased_at[n]) THEN
            was.following := nullif(was.following, 0);
            was.muting := nullif(was.muting, 0);
            was.blocking := nullif(was.blocking, 0);
        END IF;
        wanted := actions[n] NOT IN (:ACTION_END, :ACTION_LAPSE);
        ordinal := n;
        side := was;
        side.version := nth_id(first_id, n);
        began := coalesce(nullif(sinces[n], 0), side.version);

        IF kinds[n] = :RELATION_FOLLOWING THEN
            side.following := next_flag(was.following, wanted, began);
        ELSIF kinds[n] = :RELATION_MUTING THEN
            side.muting := next_flag(was.muting, wanted, began);
            side.mute_until_ms := CASE WHEN wanted THEN nullif(untils[n], 0) END;
        ELSIF kinds[n] = :RELATION_BLOCKING THEN
            side.blocking := next_flag(was.blocking, wanted, began);
        ELSE
            side.muting := 0;
            side.mute_until_ms := NULL;
            side.blocking := 0;
        END IF;
        IF kinds[n] = :RELATION_ALL OR flip(was.blocking, side.blocking) = 1 THEN
            side.last_block := side.version;
            side.following := 0;
        END IF;

        outcome := CASE
            WHEN kinds[n] = :RELATION_ALL THEN
                CASE WHEN actor.state = :USER_ERASING THEN :WRITE_COMMITTED ELSE :WRITE_NEEDLESS END
            WHEN actions[n] = :ACTION_LAPSE THEN
                CASE WHEN was.mute_until_ms <= trusted_now_ms() THEN :WRITE_COMMITTED ELSE :WRITE_NEEDLESS END
            WHEN is_erased(actor.state) THEN :WRITE_ERASED
            WHEN actor.name <> owner_names[n] THEN :WRITE_COLLISION
            WHEN sinces[n] > 0 AND (ARRAY[was.following, was.muting, was.blocking])[kinds[n]] IS NOT NULL
                THEN :WRITE_NEEDLESS
            WHEN flip(was.muting, side.muting) = 1 AND actor.muting >= limits[n]
                THEN :WRITE_OVER_LIMIT
            WHEN flip(was.blocking, side.blocking) = 1 AND actor.blocking >= limits[n]
                THEN :WRITE_OVER_LIMIT
            WHEN flip(was.following, side.following) < 1 THEN :WRITE_COMMITTED
            WHEN actions[n] = :ACTION_ACCEPT
                 AND coalesce((load_entry(was.owner, :COLLECTION_FOLLOW_REQUESTS, 0, was.other)).since, 0) = 0
                THEN :WRITE_PRIVATE
            WHEN was.blocking > 0 OR was.blocked > 0 THEN :WRITE_BLOCKED
            WHEN actions[n] = :ACTION_KEEP THEN :WRITE_PRIVATE
            WHEN actor.following >= limits[n] THEN :WRITE_OVER_LIMIT
            ELSE :WRITE_COMMITTED
        END;
        IF outcome = :WRITE_COMMITTED THEN
            PERFORM save_relation(was, side, owner_names[n]), log_relation(was, side, side.version);
            IF kinds[n] = :RELATION_FOLLOWING OR side.last_block = side.version THEN
                PERFORM end_follow_request(side, actions[n] = :ACTION_ACCEPT);
            END IF;
            INSERT INTO outbox (id, kind, actor, actor_name, subject, subject_name, following,
                                blocking, last_block)
            VALUES (side.version, :OUTBOX_RELATION, side.owner, owner_names[n], side.other,
                    other_names[n], side.following, side.blocking, side.last_block);
        END IF;
        RETURN NEXT;
    END LOOP;
END $$;

-- Copies the other's side into the owner's row, unless a newer copy is there, and answers with the
-- owner's side. A block that this row has not seen ends the owner's follow, even if it was undone
-- since.
CREATE OR REPLACE FUNCTION mirror_relations(
    owners int8[], others int8[], versions int8[], followings int8[], blockings int8[],
    last_blocks int8[], owner_names text[])
RETURNS TABLE (ordinal int8, side relations) LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(owners));
    was relations;
BEGIN
    PERFORM require_users(owners);
    FOR n IN 1 .. cardinality(owners) LOOP
        was := load_relation(owners[n], others[n]);
        ordinal := n;
        side := was;
        IF versions[n] > coalesce(was.mirror_version, 0) THEN
            side.mirror_version := versions[n];
            side.followed := coalesce(nullif(followings[n], :RELATION_NEVER_SET), was.followed);
            side.blocked := nullif(blockings[n], 0);
            IF last_blocks[n] > coalesce(was.mirror_last_block, 0) THEN
                side.mirror_last_block := last_blocks[n];
                side.following := 0;
                side.version := nth_id(first_id, n);
                PERFORM end_follow_request(side, false);
            END IF;
            PERFORM save_relation(was, side, owner_names[n]);
            IF flip(was.following, side.following) <> 0 OR flip(was.blocked, side.blocked) <> 0 THEN
                PERFORM log_relation(was, side, nth_id(first_id, n));
            END IF;
            IF flip(was.followed, side.followed) = -1 THEN
                PERFORM report_act(new_act(side.shard, :ACT_FOLLOW_DELETED, side.other, side.owner));
            ELSIF side.followed > 0 AND side.followed IS DISTINCT FROM was.followed
                  AND NOT is_imported(side.followed) THEN
                PERFORM report_act(new_act(side.shard, :ACT_FOLLOW_CREATED, side.other, side.owner,
                                           since => side.followed));
            END IF;
        END IF;
        RETURN NEXT;
    END LOOP;
END $$;

-- Joining and leaving a group, on the user's server; see feed/role.h. The clock row is the lock.

-- name: routines_roles

-- What a user becomes. NULL if it is refused.
CREATE OR REPLACE FUNCTION next_role(was int8, wanted int8, changer int8, is_private bool, was_member bool)
RETURNS int8 LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN wanted = :ROLE_BANNED THEN wanted
        WHEN wanted = :ROLE_NONE THEN CASE was WHEN :ROLE_BANNED THEN was ELSE wanted END
        WHEN was IN (:ROLE_MEMBER, :ROLE_MODERATOR) THEN coalesce(nullif(wanted, :ROLE_UNSTATED), was)
        WHEN was = :ROLE_BANNED AND (wanted = :ROLE_UNSTATED OR changer = :CHANGER_USER) THEN NULL
        WHEN changer = :CHANGER_USER THEN CASE WHEN is_private THEN :ROLE_REQUESTED ELSE :ROLE_MEMBER END
        WHEN changer = :CHANGER_APP OR was = :ROLE_REQUESTED OR (was = :ROLE_BANNED AND was_member)
            THEN greatest(wanted, :ROLE_MEMBER)
        WHEN was = :ROLE_BANNED AND wanted = :ROLE_MEMBER THEN :ROLE_NONE
    END
$$;

-- NULL where the app merely keeps a group's members in step with its own.
CREATE OR REPLACE FUNCTION action_between(was int8, becomes int8, changer int8) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN was = becomes OR changer = :CHANGER_USER THEN NULL
        WHEN becomes = :ROLE_BANNED THEN 'member.banned'
        WHEN becomes = :ROLE_MODERATOR THEN 'member.promoted'
        WHEN was = :ROLE_BANNED THEN 'member.unbanned'
        WHEN was = :ROLE_REQUESTED THEN CASE becomes WHEN :ROLE_NONE THEN 'member.declined' ELSE 'member.admitted' END
        WHEN was = :ROLE_MODERATOR AND becomes = :ROLE_MEMBER THEN 'member.demoted'
        WHEN was = :ROLE_MODERATOR OR changer = :CHANGER_MODERATOR THEN 'member.removed'
    END
$$;

CREATE OR REPLACE FUNCTION change_role(
    whose int8, of_group int8, wanted int8, changer int8, is_private bool, most_groups int8, their_name text,
    group_name text, ruling jsonb, OUT outcome int4, OUT outbox_id int8, OUT becomes int8)
LANGUAGE plpgsql AS $$
DECLARE
    at_id int8 := take_ids(1);
    home int2 := shard_of(whose);
    stored roles;
    was int8;
BEGIN
    PERFORM require_local(ARRAY[whose]);
    SELECT * INTO stored FROM roles WHERE (shard, owner, in_group) = (home, whose, of_group);
    was := coalesce(nullif(stored.role, :ROLE_NONE),
                    CASE WHEN (load_entry(whose, :COLLECTION_GROUPS, 0, of_group)).since > 0 THEN :ROLE_MEMBER
                         ELSE :ROLE_NONE END);
    becomes := next_role(was, wanted, changer, is_private, stored.was_member);
    IF becomes IS NULL THEN
        outcome := CASE WHEN was = :ROLE_BANNED AND wanted <> :ROLE_MODERATOR THEN :WRITE_BANNED ELSE :WRITE_UNASKED END;
        RETURN;
    END IF;
    IF becomes = :ROLE_REQUESTED AND was <> becomes AND :JOIN_REQUESTS_MAX <= (
        SELECT count(*) FROM roles WHERE (shard, owner) = (home, whose) AND role = :ROLE_REQUESTED) THEN
        outcome := :WRITE_OVER_LIMIT;
        RETURN;
    END IF;

    SELECT entry.outcome, entry.outbox_id INTO outcome, outbox_id FROM change_entries(
        ARRAY[whose], ARRAY[:COLLECTION_GROUPS]::int8[], '{0}', ARRAY[of_group],
        ARRAY[CASE WHEN becomes IN (:ROLE_MEMBER, :ROLE_MODERATOR) THEN :ACTION_BEGIN ELSE :ACTION_END END]::int8[],
        ARRAY[most_groups], '{0}', '{0}', ARRAY[their_name], ARRAY[group_name]) AS entry;
    IF outcome <> :WRITE_COMMITTED OR was = becomes THEN
        RETURN;
    END IF;
    IF greatest(was, becomes) > :ROLE_MEMBER THEN
        INSERT INTO roles (shard, owner, in_group, since, role, was_member, name)
        VALUES (home, whose, of_group, at_id, CASE becomes WHEN :ROLE_MEMBER THEN :ROLE_NONE ELSE becomes END,
                was <> :ROLE_NONE, group_name)
        ON CONFLICT (shard, owner, in_group) DO UPDATE
        SET since = excluded.since, role = excluded.role, was_member = excluded.was_member;
    END IF;
    PERFORM report_act(new_act(home, :ACT_JOIN_REQUEST_CREATED, whose,
                               details => jsonb_build_object('user', their_name, 'group', group_name)::text))
    WHERE becomes = :ROLE_REQUESTED;
    PERFORM report_ruling(home, ruling, action, whose, NULL, of_group,
                          jsonb_build_object('user', their_name, 'group', group_name))
    FROM action_between(was, becomes, changer) AS action WHERE action IS NOT NULL;
END $$;

-- It sets only what was never set. One who has left the group since the export gets no role.
CREATE OR REPLACE FUNCTION import_role(whose int8, of_group int8, wanted int8, group_name text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    at_id int8 := take_ids(1);
    joined int8 := (load_entry(whose, :COLLECTION_GROUPS, 0, of_group)).since;
BEGIN
    PERFORM require_local(ARRAY[whose]);
    INSERT INTO roles (shard, owner, in_group, since, role, was_member, name)
    SELECT shard_of(whose), whose, of_group, at_id, wanted, false, group_name
    WHERE (CASE wanted WHEN :ROLE_MODERATOR THEN joined = 0 ELSE joined > 0 END) IS NOT TRUE
    ON CONFLICT DO NOTHING;
    IF FOUND AND wanted = :ROLE_BANNED THEN
        PERFORM save_entry(ROW(whose, :COLLECTION_GROUPS, 0, of_group, 0, NULL, shard_of(whose), NULL)::entries);
    END IF;
END $$;

-- For a group that is deleted. False if it had none left.
CREATE OR REPLACE FUNCTION forget_roles(shards int8[], of_group int8) RETURNS bool LANGUAGE plpgsql AS $$
BEGIN
    PERFORM require_shards(shards);
    DELETE FROM roles WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM roles WHERE in_group = of_group AND -since < 0 AND shard::int8 = ANY (shards) LIMIT 1000));
    RETURN FOUND;
END $$;

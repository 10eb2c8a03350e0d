-- Routines for a user's account status, erasure and read marker. States are those of enum user_state, and
-- outcomes those of enum write_outcome.

-- name: routines_users

-- -1 leaves a value as it is. An import states only what was never stated.
CREATE OR REPLACE FUNCTION change_users(
    numbers int8[], privates int8[], states int8[], imports int8[], names text[])
RETURNS TABLE (ordinal int8, outcome int4, account users) LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(numbers));
    is_new bool;
    new_private bool;
    new_state int2;
BEGIN
    PERFORM require_users(numbers);
    FOR n IN 1 .. cardinality(numbers) LOOP
        INSERT INTO users (shard, number, name) VALUES (shard_of(numbers[n]), numbers[n], names[n])
        ON CONFLICT DO NOTHING;
        is_new := FOUND;
        SELECT * INTO account FROM users WHERE shard = shard_of(numbers[n]) AND number = numbers[n];
        ordinal := n;
        new_private := CASE WHEN imports[n] = 0 OR account.private IS NULL
                            THEN nullif(privates[n], -1) > 0 END;
        new_state := CASE WHEN imports[n] = 0 OR account.state IS NULL THEN nullif(states[n], -1) END;
        outcome := CASE
            WHEN account.name <> names[n] THEN 4
            WHEN new_state = 2 AND is_erased(account.state) THEN 7
            WHEN account.state = 2 OR (account.state = 3 AND new_state IS DISTINCT FROM 0) THEN 5
            WHEN imports[n] > 0 AND NOT is_new AND (new_private OR new_state > 0) IS NOT TRUE THEN 7
            ELSE 1
        END;
        IF outcome = 1 THEN
            UPDATE users
            SET name = names[n], private = coalesce(new_private, private),
                state = coalesce(new_state, state),
                erased_at = CASE WHEN new_state = 2 THEN nth_id(first_id, n) ELSE erased_at END
            WHERE shard = account.shard AND number = account.number
            RETURNING * INTO account;
            INSERT INTO changes (position, kind, post, author)
            VALUES (nth_id(first_id, n), 6, coalesce(account.state, 0), account.number);
        END IF;
        RETURN NEXT;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION claim_erasures(most int8) RETURNS SETOF int8 LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(fence());
    RETURN QUERY
    UPDATE users SET erase_due = now() + interval '5 seconds'
    WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM users
        WHERE state = 2 AND (erase_due BETWEEN now() AND now() + interval '8 seconds') IS NOT TRUE
          AND shard NOT IN (TABLE foreign_shards)
        LIMIT most FOR UPDATE SKIP LOCKED))
    RETURNING number;
END $$;

-- Some of a user's posts, and some users with whom they still have a relation.
CREATE OR REPLACE FUNCTION list_remains(whose int8, most int8, OUT ids int8[], OUT others int8[])
LANGUAGE plpgsql STABLE AS $$
BEGIN
    ids := ARRAY(SELECT id FROM author_posts WHERE shard = shard_of(whose) AND author = whose
                 ORDER BY id DESC LIMIT most);
    others := ARRAY(
        (SELECT other FROM relations WHERE shard = shard_of(whose) AND owner = whose AND followed > 0
         ORDER BY followed DESC LIMIT most)
        UNION
        (SELECT other FROM relations WHERE shard = shard_of(whose) AND owner = whose
           AND (following > 0 OR muting > 0 OR blocking > 0) LIMIT most));
END $$;

-- Removes some of what has no later steps. If nothing at all is left and every earlier commit has
-- been finished, which `settled` says, the erasure ends. Otherwise its next step is due at once.
CREATE OR REPLACE FUNCTION end_erasure_step(whose int8, settled bool) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    at_id int8 := take_ids(1);
    home int2 := shard_of(whose);
    unliked int8[];
    steps int8[];
    removed int8;
BEGIN
    PERFORM require_users(ARRAY[whose]);
    UPDATE users SET erase_due = NULL WHERE shard = home AND number = whose AND state = 2;
    IF NOT FOUND THEN
        RETURN;
    END IF;

    WITH gone AS (
        DELETE FROM likes WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM likes WHERE shard = home AND liker = whose LIMIT 500))
        RETURNING post, since
    ), keys AS (
        DELETE FROM post_keys WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM post_keys WHERE shard = home AND author = whose LIMIT 2000))
        RETURNING 1
    ), retries AS (
        DELETE FROM idempotency WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM idempotency WHERE shard = home AND author = whose LIMIT 2000))
        RETURNING 1
    )
    SELECT array_agg(post) FILTER (WHERE since > 0), array_agg(-1) FILTER (WHERE since > 0),
           count(*) + (SELECT count(*) FROM keys) + (SELECT count(*) FROM retries)
    INTO unliked, steps, removed FROM gone;
    IF unliked IS NOT NULL THEN
        PERFORM add_to_counts(array_fill(whose, ARRAY[cardinality(unliked)]), unliked, steps, NULL, NULL);
    END IF;

    IF settled AND removed = 0 AND (SELECT ids || others = '{}' FROM list_remains(whose, 1)) THEN
        DELETE FROM markers WHERE shard = home AND owner = whose;
        UPDATE users SET state = 3, name = NULL, private = NULL, erased_at = at_id
        WHERE shard = home AND number = whose;
        INSERT INTO changes (position, kind, post, author) VALUES (at_id, 6, 3, whose);
    END IF;
END $$;

-- A marker cannot go back, so one that lies over an hour ahead is refused.
CREATE OR REPLACE FUNCTION move_markers(owners int8[], ids int8[])
RETURNS TABLE (ordinal int8, outcome int4) LANGUAGE plpgsql AS $$
DECLARE
    horizon int8 := greatest((SELECT last_id FROM clock), (now_ms() - 946684800000) << 21)
                    + (3600000::int8 << 21);
BEGIN
    PERFORM require_users(owners);
    RETURN QUERY
    WITH asked AS (
        SELECT q.*, CASE WHEN is_erased(state) THEN 5 WHEN id > horizon THEN 3 ELSE 1 END AS verdict
        FROM unnest(owners, ids) WITH ORDINALITY AS q(owner, id, n)
        LEFT JOIN users ON shard = shard_of(q.owner) AND number = q.owner
    ), moved AS (
        INSERT INTO markers (shard, owner, last_read)
        SELECT shard_of(owner), owner, max(id) FROM asked WHERE verdict = 1 GROUP BY 1, 2 ORDER BY 1, 2
        ON CONFLICT (shard, owner) DO UPDATE SET last_read = excluded.last_read
        WHERE markers.last_read < excluded.last_read
    )
    SELECT n, verdict FROM asked;
END $$;

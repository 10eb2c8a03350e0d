-- The steps of erasing a user. service/worker/eraser.c has their order.

-- name: routines_erasure

CREATE OR REPLACE FUNCTION claim_erasures(most int8) RETURNS SETOF int8 LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(fence()), require_version();
    RETURN QUERY
    UPDATE users SET erase_due = now() + interval '5 seconds'
    WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM users
        WHERE state = :USER_ERASING
          AND (erase_due BETWEEN now() AND now() + interval '8 seconds') IS NOT TRUE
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
        (SELECT other FROM relations WHERE shard = shard_of(whose) AND owner = whose AND following > 0
         ORDER BY following DESC LIMIT most)
        UNION
        (SELECT other FROM relations WHERE shard = shard_of(whose) AND owner = whose AND muting > 0
         ORDER BY muting DESC LIMIT most)
        UNION
        (SELECT other FROM relations WHERE shard = shard_of(whose) AND owner = whose AND blocking > 0
         ORDER BY blocking DESC LIMIT most));
END $$;

-- Deletes some of the rows that need no outbox job. If nothing at all is left, and the parts' tasks
-- are `finished`, the erasure ends. Otherwise its next step is due at once.
CREATE OR REPLACE FUNCTION end_erasure_step(whose int8, finished bool) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    at_id int8 := take_ids(1);
    home int2 := shard_of(whose);
    unliked int8[];
    steps int8[];
    chosen entries[];
    acts act[];
    removed int8;
    owned record;
    more int8;
BEGIN
    PERFORM require_users(ARRAY[whose]);
    UPDATE users SET erase_due = NULL WHERE shard = home AND number = whose AND state = :USER_ERASING;
    IF NOT FOUND THEN
        RETURN;
    END IF;

    WITH gone AS (
        DELETE FROM likes WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM likes WHERE shard = home AND liker = whose LIMIT 500))
        RETURNING post, since
    )
    SELECT array_agg(post) FILTER (WHERE counted), array_agg(-1) FILTER (WHERE counted), count(*),
           array_agg(new_act(home, :ACT_LIKE_DELETED, whose, post => post)) FILTER (WHERE since > 0)
    INTO unliked, steps, removed, acts
    FROM gone, LATERAL (SELECT since > 0 AND is_counted(whose, post)) AS was(counted);
    IF unliked IS NOT NULL THEN
        PERFORM add_to_counts(array_fill(whose, ARRAY[cardinality(unliked)]), unliked, steps, NULL, NULL);
    END IF;
    PERFORM report_acts(acts);

    WITH gone AS (
        DELETE FROM entries AS stored WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM entries WHERE shard = home AND owner = whose LIMIT 500))
        RETURNING stored
    )
    SELECT array_agg(stored) FILTER (WHERE (stored).since > 0), removed + count(*) INTO chosen, removed FROM gone;
    PERFORM count_entries(chosen, -1);
    PERFORM report_entry(ended, NULL) FROM unnest(chosen) AS ended;

    FOR owned IN SELECT * FROM erased_tables() LOOP
        EXECUTE format('DELETE FROM %1$I WHERE ctid = ANY (ARRAY(
                            SELECT ctid FROM %1$I WHERE shard = $1 AND %2$I = $2 LIMIT 2000))',
                       owned.name, owned.user_column) USING home, whose;
        GET DIAGNOSTICS more = ROW_COUNT;
        removed := removed + more;
    END LOOP;

    IF finished AND removed = 0 AND (SELECT ids || others = '{}' FROM list_remains(whose, 1)) THEN
        -- `private` stays, so that replies under their posts do not come out into the open.
        UPDATE users SET state = :USER_ERASED, name = NULL, uncounted_through = NULL, erased_at = at_id
        WHERE shard = home AND number = whose;
        INSERT INTO pending_changes (posts, reader_changes)
        VALUES ('{}', reader_change(whose, :READER_RELOAD, 0)); -- after their last like's entry
        INSERT INTO changes (position, kind, post, author)
        VALUES (at_id, :CHANGE_ACCOUNT_STATUS, :USER_ERASED, whose);
    END IF;
END $$;

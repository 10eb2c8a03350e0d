-- A user's account status.

-- name: routines_users

-- Whether a user is erased, or is being erased.
CREATE OR REPLACE FUNCTION is_erased(state int2) RETURNS bool LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(state, :USER_ACTIVE) IN (:USER_ERASING, :USER_ERASED)
$$;

-- An import sets only what was never set. A group, once private, stays so.
CREATE OR REPLACE FUNCTION change_users(
    numbers int8[], privates int8[], states int8[], imports int8[], names text[],
    are_groups int8[] DEFAULT NULL, datas text[] DEFAULT NULL)
RETURNS TABLE (ordinal int8, outcome int4, account users) LANGUAGE plpgsql AS $$
DECLARE
    first_id int8;
    was users;
    is_new bool;
    new_private bool;
    new_state int2;
    new_data text;
BEGIN
    IF :USER_STATE_UNCHANGED <> ANY (states) THEN
        PERFORM hold_back_likes();
    END IF;
    first_id := take_ids(cardinality(numbers));
    PERFORM require_users(numbers);
    FOR n IN 1 .. cardinality(numbers) LOOP
        INSERT INTO users (shard, number, name) VALUES (shard_of(numbers[n]), numbers[n], names[n])
        ON CONFLICT DO NOTHING;
        is_new := FOUND;
        SELECT * INTO account FROM users WHERE shard = shard_of(numbers[n]) AND number = numbers[n];
        was := account;
        ordinal := n;
        new_private := CASE WHEN imports[n] = 0 OR account.private IS NULL
                            THEN nullif(privates[n], :CHOICE_UNCHANGED) = :CHOICE_YES END;
        new_state := CASE WHEN imports[n] = 0 OR account.state IS NULL
                          THEN nullif(states[n], :USER_STATE_UNCHANGED) END;
        new_data := CASE WHEN imports[n] = 0 OR account.data IS NULL THEN datas[n] END;
        outcome := CASE
            WHEN account.name <> names[n] THEN :WRITE_COLLISION
            WHEN new_state = :USER_ERASING AND is_erased(account.state) THEN :WRITE_NEEDLESS
            WHEN account.state = :USER_ERASING THEN :WRITE_ERASED
            WHEN account.state = :USER_ERASED AND new_state IS DISTINCT FROM :USER_ACTIVE
                THEN :WRITE_ERASED
            WHEN are_groups[n] > 0 AND account.private AND NOT new_private THEN :WRITE_PRIVATE
            WHEN imports[n] > 0 AND NOT is_new AND new_data IS NULL
                 AND (new_private OR new_state <> :USER_ACTIVE) IS NOT TRUE
                THEN :WRITE_NEEDLESS
            ELSE :WRITE_COMMITTED
        END;
        IF outcome = :WRITE_COMMITTED THEN
            UPDATE users
            SET name = names[n], state = coalesce(new_state, state),
                data = CASE WHEN NOT is_erased(new_state) THEN coalesce(new_data, data) END,
                private = coalesce(new_private, CASE WHEN private OR NOT is_erased(state) THEN private END),
                erased_at = CASE WHEN new_state = :USER_ERASING THEN nth_id(first_id, n) ELSE erased_at END
            WHERE shard = account.shard AND number = account.number
            RETURNING * INTO account;
            INSERT INTO changes (position, kind, post, author)
            VALUES (nth_id(first_id, n),
                    CASE WHEN is_new THEN :CHANGE_ACCOUNT_STATUS -- nobody holds a post of theirs
                         WHEN new_state <> :USER_ACTIVE OR (new_private AND was.private IS NOT TRUE)
                         THEN :CHANGE_RESTRICTED ELSE :CHANGE_ACCOUNT_STATUS END,
                    coalesce(account.state, :USER_ACTIVE), account.number);
            IF new_state IS NOT NULL AND :USER_SUSPENDED IN (was.state, new_state) THEN
                INSERT INTO pending_recounts VALUES (account.number, first_id, account.shard)
                ON CONFLICT DO NOTHING;
                PERFORM recount_user(account.number);
            END IF;
        END IF;
        RETURN NEXT;
    END LOOP;
END $$;

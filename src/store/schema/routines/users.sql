-- A user's account status.

-- name: routines_users

-- Whether a user is erased, or is being erased.
CREATE OR REPLACE FUNCTION is_erased(state int2) RETURNS bool LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(state, :USER_ACTIVE) IN (:USER_ERASING, :USER_ERASED)
$$;

CREATE OR REPLACE FUNCTION report_status(was users, account users, ruling jsonb) RETURNS void LANGUAGE sql AS $$
    SELECT report_ruling(
        account.shard, ruling,
        CASE account.state WHEN :USER_SUSPENDED THEN 'user.suspended' WHEN :USER_ERASING THEN 'user.erased'
                           ELSE 'user.restored' END,
        account.number, NULL, NULL, jsonb_build_object('user', account.name))
    WHERE (coalesce(was.state, :USER_ACTIVE), was.suspended_until_ms)
          IS DISTINCT FROM (coalesce(account.state, :USER_ACTIVE), account.suspended_until_ms)
$$;

-- An import sets only what was never set. A group, once private, stays so.
CREATE OR REPLACE FUNCTION change_users(
    numbers int8[], privates int8[], states int8[], imports int8[], names text[],
    are_groups int8[] DEFAULT NULL, datas text[] DEFAULT NULL, rulings text[] DEFAULT NULL)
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
                suspended_until_ms = CASE WHEN new_state <> :USER_SUSPENDED THEN NULL
                                          WHEN new_state IS NULL OR rulings[n] IS NULL THEN suspended_until_ms
                                          ELSE nullif((rulings[n]::jsonb -> 'until_ms')::int8, 0) END,
                erased_at = CASE WHEN new_state = :USER_ERASING THEN nth_id(first_id, n) ELSE erased_at END
            WHERE shard = account.shard AND number = account.number
            RETURNING * INTO account;
            INSERT INTO changes (position, kind, post, author)
            VALUES (nth_id(first_id, n),
                    CASE WHEN is_new THEN :CHANGE_ACCOUNT_STATUS -- nobody holds a post of theirs
                         WHEN new_state <> :USER_ACTIVE OR (new_private AND was.private IS NOT TRUE)
                         THEN :CHANGE_RESTRICTED ELSE :CHANGE_ACCOUNT_STATUS END,
                    coalesce(account.state, :USER_ACTIVE), account.number);
            PERFORM report_status(was, account, rulings[n]::jsonb) WHERE new_state IS NOT NULL;
            IF new_state IS NOT NULL AND :USER_SUSPENDED IN (was.state, new_state) THEN
                INSERT INTO pending_recounts VALUES (account.number, first_id, account.shard)
                ON CONFLICT DO NOTHING;
                PERFORM recount_user(account.number);
                PERFORM report_act(new_act(account.shard, :ACT_SUSPENSION_CHANGED, account.number, since => first_id))
                WHERE new_state IS DISTINCT FROM was.state;
            END IF;
        END IF;
        RETURN NEXT;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION lift_suspension(whose int8) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    stored users;
BEGIN
    PERFORM hold_back_likes(), take_ids(1), require_users(ARRAY[whose]);
    SELECT * INTO stored FROM users WHERE (shard, number) = (shard_of(whose), whose);
    IF stored.suspended_until_ms <= trusted_now_ms() THEN
        PERFORM change_users(ARRAY[whose], ARRAY[:CHOICE_UNCHANGED]::int8[], ARRAY[:USER_ACTIVE]::int8[], '{0}',
                             ARRAY[stored.name], rulings => ARRAY['{"shown": {"reason": "Its time is over."}}']);
    END IF;
END $$;

-- Stores the name of a user who has never written, and returns any user's row.
CREATE OR REPLACE FUNCTION know_user(whose int8, their_name text) RETURNS users LANGUAGE plpgsql AS $$
DECLARE
    known users;
BEGIN
    SELECT * INTO known FROM users WHERE (shard, number) = (shard_of(whose), whose);
    IF known.name IS NULL AND NOT is_erased(known.state) THEN
        SELECT (account).* INTO known FROM change_users(
            ARRAY[whose], ARRAY[:CHOICE_UNCHANGED]::int8[], ARRAY[:USER_STATE_UNCHANGED]::int8[], '{0}',
            ARRAY[their_name]);
    END IF;
    RETURN known;
END $$;

-- Why a user cannot store anything, or NULL. `their_name` is NULL for feedd's own work.
CREATE OR REPLACE FUNCTION owner_refusal(whose int8, their_name text) RETURNS int4 LANGUAGE plpgsql AS $$
DECLARE
    known users;
BEGIN
    PERFORM require_local(ARRAY[whose]);
    IF their_name IS NULL THEN
        SELECT * INTO known FROM users WHERE (shard, number) = (shard_of(whose), whose);
    ELSE
        known := know_user(whose, their_name);
    END IF;
    RETURN CASE WHEN is_erased(known.state) THEN :WRITE_ERASED WHEN known.name <> their_name THEN :WRITE_COLLISION END;
END $$;

-- name: links_routines

CREATE OR REPLACE FUNCTION log_link_change(at_id int8, key int8) RETURNS void LANGUAGE sql AS $$
    INSERT INTO changes (position, kind, post, author) VALUES (at_id, :CHANGE_LINKS, 0, key)
$$;

-- The counter also rises by ten a second since 2026, so that it passes the codes that a restore has lost.
CREATE OR REPLACE FUNCTION next_code() RETURNS int8 LANGUAGE sql VOLATILE AS $$
    SELECT greatest(next, (trusted_now_ms() - 1767225600000) / 100) FROM link_counter
$$;

CREATE OR REPLACE FUNCTION lease_codes(how_many int8) RETURNS int8 LANGUAGE plpgsql AS $$
DECLARE
    first int8;
BEGIN
    PERFORM log_link_change(take_ids(1), :KEY_OF_COUNTER);
    UPDATE link_counter SET next = next_code() + how_many RETURNING next - how_many INTO first;
    RETURN first;
END $$;

-- A known key gives the id and the code that it was first given.
CREATE OR REPLACE FUNCTION reserve_link(
    whose int8, wanted int8, key int8, digest int8, quota int8, their_name text, new_code text,
    OUT outcome int4, OUT its_id int8, OUT its_code text)
LANGUAGE plpgsql AS $$
DECLARE
    earlier user_links;
BEGIN
    its_id := take_ids(1);
    its_code := new_code;
    outcome := owner_refusal(whose, their_name);
    SELECT * INTO earlier FROM user_links WHERE retry_key = key AND owner - 0 = whose;
    IF outcome IS NOT NULL OR FOUND THEN
        SELECT coalesce(outcome, CASE earlier.fingerprint WHEN digest THEN :WRITE_NEEDLESS ELSE :LINK_KEY_REUSED END),
               earlier.id, earlier.code INTO outcome, its_id, its_code;
        RETURN;
    END IF;
    SELECT * INTO earlier FROM user_links WHERE (shard, owner) = (shard_of(whose), whose) ORDER BY id DESC LIMIT 1;
    earlier.nth_of_day := (quota > 0)::int4 + CASE
        WHEN (earlier.id >> :ID_TIME_SHIFT) / 86400000 = (its_id >> :ID_TIME_SHIFT) / 86400000
        THEN earlier.nth_of_day ELSE 0 END;
    outcome := CASE WHEN quota > 0 AND earlier.nth_of_day > quota THEN :WRITE_OVER_LIMIT ELSE :WRITE_COMMITTED END;
    INSERT INTO user_links (shard, owner, id, number, nth_of_day, retry_key, fingerprint, code)
    SELECT shard_of(whose), whose, its_id, wanted, earlier.nth_of_day, nullif(key, 0), digest, new_code
    WHERE outcome = :WRITE_COMMITTED;
END $$;

CREATE OR REPLACE FUNCTION unreserve_link(whose int8, its_id int8, only_key bool) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM take_ids(1), require_local(ARRAY[whose]);
    IF only_key THEN
        UPDATE user_links SET retry_key = NULL WHERE (shard, owner, id) = (shard_of(whose), whose, its_id);
    ELSE
        DELETE FROM user_links WHERE (shard, owner, id) = (shard_of(whose), whose, its_id);
    END IF;
END $$;

-- The commit point of a link. `clicks` maps days to counts.
CREATE OR REPLACE FUNCTION create_link(
    wanted int8, its_id int8, whose int8, at_ms int8, until_ms int8, its_state int8, aliased bool,
    its_code text, its_url text, clicks json)
RETURNS int4 LANGUAGE plpgsql AS $$
DECLARE
    at_id int8 := take_ids(2);
    known links;
BEGIN
    PERFORM require_local(ARRAY[wanted]);
    SELECT * INTO known FROM links WHERE (shard, number) = (shard_of(wanted), wanted);
    IF FOUND THEN
        RETURN CASE WHEN known.id <> its_id THEN :LINK_IS_TAKEN
                    WHEN known.state = :LINK_ERASED THEN :WRITE_ERASED ELSE :WRITE_NEEDLESS END;
    END IF;
    INSERT INTO links VALUES (wanted, its_id, whose, coalesce(nullif(at_ms, 0), (its_id >> :ID_TIME_SHIFT) + :ID_EPOCH_MS),
                              until_ms, shard_of(wanted), its_state, CASE WHEN aliased THEN wanted & (:ALIAS_BUCKETS - 1) END,
                              its_code, its_url);
    INSERT INTO link_clicks (shard, number, day, count)
    SELECT shard_of(wanted), wanted, key::int8, value::int8 FROM json_each_text(clicks);
    PERFORM log_link_change(at_id, wanted);
    PERFORM log_link_change(nth_id(at_id, 2), wanted & (:ALIAS_BUCKETS - 1)) WHERE aliased;
    RETURN :WRITE_COMMITTED;
END $$;

-- The app is the actor 0. What is negative or NULL stays as it is.
CREATE OR REPLACE FUNCTION change_link(wanted int8, actor int8, until_ms int8, new_state int8, new_url text)
RETURNS int4 LANGUAGE plpgsql AS $$
DECLARE
    at_id int8 := take_ids(1);
    known links;
BEGIN
    PERFORM require_local(ARRAY[wanted]);
    SELECT * INTO known FROM links WHERE (shard, number) = (shard_of(wanted), wanted);
    IF NOT FOUND OR known.state = :LINK_ERASED OR actor NOT IN (0, known.owner) THEN
        RETURN :LINK_IS_UNKNOWN;
    ELSIF known.state = :LINK_LOCKED AND actor <> 0 THEN
        RETURN :WRITE_BANNED;
    END IF;
    UPDATE links SET url = coalesce(new_url, url), expires_ms = CASE WHEN until_ms < 0 THEN expires_ms ELSE until_ms END,
                     state = CASE WHEN new_state < 0 THEN state ELSE new_state END
    WHERE (shard, number) = (known.shard, wanted);
    PERFORM log_link_change(at_id, wanted);
    RETURN :WRITE_COMMITTED;
END $$;

-- It also stops a creation that is still on its way.
CREATE OR REPLACE FUNCTION erase_link(wanted int8, its_id int8) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    at_id int8 := take_ids(1);
BEGIN
    PERFORM require_local(ARRAY[wanted]);
    INSERT INTO links AS known VALUES (wanted, its_id, 0, 0, 0, shard_of(wanted), :LINK_ERASED, NULL, '', '')
    ON CONFLICT (shard, number) DO UPDATE
    SET (owner, created_ms, expires_ms, state, code, url) = (0, 0, 0, :LINK_ERASED, '', '') WHERE known.id = its_id;
    IF FOUND THEN
        DELETE FROM link_clicks WHERE (shard, number) = (shard_of(wanted), wanted);
        PERFORM log_link_change(at_id, wanted);
    END IF;
END $$;

CREATE OR REPLACE FUNCTION add_clicks(numbers int8[], days int8[], counts int8[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM take_ids(1), require_local(numbers);
    INSERT INTO link_clicks AS known (shard, number, day, count)
    SELECT shard_of(wanted), wanted, at_day, sum(more) FROM unnest(numbers, days, counts) AS q(wanted, at_day, more)
    WHERE (SELECT state FROM links WHERE (shard, number) = (shard_of(wanted), wanted)) <> :LINK_ERASED
    GROUP BY wanted, at_day
    ON CONFLICT (shard, number, day) DO UPDATE SET count = known.count + excluded.count;
END $$;

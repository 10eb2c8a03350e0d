-- Every write takes the clock row first, so a commit of a file and the collector never overlap.

-- name: chunks_routines

-- Adds to what a user has stored. False, and nothing is added, if that would be over `quota`.
CREATE OR REPLACE FUNCTION charge(whose int8, more int8, quota int8 DEFAULT NULL) RETURNS bool
LANGUAGE plpgsql AS $$
BEGIN
    IF more + coalesce((SELECT bytes FROM file_usage WHERE (shard, owner) = (shard_of(whose), whose)), 0) > quota THEN
        RETURN false;
    END IF;
    INSERT INTO file_usage AS known (shard, owner, bytes) VALUES (shard_of(whose), whose, more)
    ON CONFLICT (shard, owner) DO UPDATE SET bytes = known.bytes + more;
    RETURN true;
END $$;

CREATE OR REPLACE FUNCTION reserve_chunk(
    whose int8, its_size int8, quota int8, keep_ms int8, their_name text, its_hash bytea, its_head bytea,
    OUT outcome int4, OUT its_claim int8)
LANGUAGE plpgsql AS $$
BEGIN
    its_claim := take_ids(1);
    outcome := coalesce(owner_refusal(whose, their_name), :WRITE_COMMITTED);
    IF outcome <> :WRITE_COMMITTED THEN
        RETURN;
    ELSIF NOT EXISTS (SELECT FROM user_chunks WHERE (shard, owner, hash) = (shard_of(whose), whose, its_hash)) THEN
        IF NOT charge(whose, greatest(its_size, :LEAST_CHARGE), quota) THEN
            outcome := :WRITE_OVER_LIMIT;
            RETURN;
        END IF;
    END IF;
    INSERT INTO user_chunks AS known (shard, owner, hash, claim, size, head, due_ms, busy_ms, writers)
    VALUES (shard_of(whose), whose, its_hash, its_claim, its_size, its_head, trusted_now_ms() + keep_ms,
            trusted_now_ms() + :CHUNK_WRITE_MS, 1)
    ON CONFLICT (shard, owner, hash) DO UPDATE
    SET due_ms = excluded.due_ms, busy_ms = excluded.busy_ms, writers = known.writers + 1
    RETURNING claim INTO its_claim;
END $$;

CREATE OR REPLACE FUNCTION random_positive() RETURNS int8 LANGUAGE sql VOLATILE AS $$
    SELECT hashtextextended(gen_random_uuid()::text, 0) & 9223372036854775807 | 1
$$;

-- Returns the generation to write. That of bytes on their way out is never given again. It is not an
-- id, since a copy of the database could issue the same one.
CREATE OR REPLACE FUNCTION hold_chunk(number int8, its_claim int8, its_hash bytea) RETURNS int8
LANGUAGE plpgsql AS $$
DECLARE
    fresh int8 := random_positive();
    live int8;
BEGIN
    PERFORM take_ids(1), require_local(ARRAY[number]);
    SELECT generation INTO live FROM chunk_holders
    WHERE (shard, hash) = (shard_of(number), its_hash) AND NOT is_last LIMIT 1;
    INSERT INTO chunk_holders (shard, hash, claim, generation)
    VALUES (shard_of(number), its_hash, its_claim, coalesce(live, fresh)) ON CONFLICT DO NOTHING;
    RETURN coalesce(live, fresh);
END $$;

-- `written` is 0 after a failure. If an erasure has come between, the last writer lets the bytes go.
CREATE OR REPLACE FUNCTION confirm_chunk(whose int8, its_claim int8, written int8, its_hash bytea) RETURNS bool
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM take_ids(1), require_local(ARRAY[whose]);
    UPDATE user_chunks
    SET writers = writers - 1, generation = coalesce(nullif(written, 0), generation),
        due_ms = CASE WHEN written = 0 AND generation IS NULL AND writers = 1 THEN 0 ELSE due_ms END
    WHERE (shard, owner, hash) = (shard_of(whose), whose, its_hash) AND claim = its_claim;
    IF FOUND THEN
        RETURN true;
    END IF;
    INSERT INTO chunk_releases AS known (shard, claim, hash, writers, due_ms)
    VALUES (shard_of(whose), its_claim, its_hash, 0, 0)
    ON CONFLICT (shard, claim) DO UPDATE
    SET writers = known.writers - 1, due_ms = CASE WHEN known.writers > 1 THEN known.due_ms ELSE 0 END;
    RETURN false;
END $$;

CREATE OR REPLACE FUNCTION hashes_in(packed bytea, stride int4) RETURNS TABLE (hash bytea, place int4)
LANGUAGE sql IMMUTABLE AS $$
    SELECT substr(packed, n * stride + 1, :HASH_SIZE), n FROM generate_series(0, length(packed) / stride - 1) AS n
$$;

-- `missing` has those that the user has not sent, in hex and with spaces between them.
CREATE OR REPLACE FUNCTION pack_chunks(
    whose int8, hashes bytea, OUT packed bytea, OUT total int8, OUT first_bytes bytea, OUT missing text)
LANGUAGE sql STABLE AS $$
    WITH named AS (
        SELECT named.*, generation, size, head, row_number() OVER (PARTITION BY hash ORDER BY place) AS use
        FROM hashes_in(hashes, :HASH_SIZE) AS named
        LEFT JOIN LATERAL (SELECT generation, size, head FROM user_chunks
                           WHERE (shard, owner, hash) = (shard_of(whose), whose, named.hash) OFFSET 0) AS own ON true
    )
    SELECT coalesce(string_agg(hash || int8send(generation) || int8send(size), '' ORDER BY place), ''),
           coalesce(sum(size), 0)::int8, substr(string_agg(head, '' ORDER BY place), 1, :HEAD_SIZE),
           string_agg(encode(hash, 'hex'), ' ' ORDER BY place) FILTER (WHERE generation IS NULL AND use = 1)
    FROM named
$$;

CREATE OR REPLACE FUNCTION count_uses(whose int8, packed bytea, step int4) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    packed := packed || ''::bytea; -- out of TOAST, once
    UPDATE user_chunks SET uses = uses + step, due_ms = CASE WHEN step > 0 THEN 0 ELSE due_ms END
    WHERE (shard, owner) = (shard_of(whose), whose)
      AND hash = ANY (ARRAY(SELECT hash FROM hashes_in(packed, :PACKED_CHUNK_SIZE)));
END $$;

-- The collector. ---------------------------------------------------------------------------------

CREATE OR REPLACE FUNCTION is_local(wanted int2) RETURNS bool LANGUAGE sql STABLE AS $$
    SELECT (SELECT true FROM local_shards WHERE shard = wanted) IS NOT NULL
$$;

CREATE OR REPLACE FUNCTION give_up_chunk(own user_chunks) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM user_chunks WHERE (shard, owner, hash) = (own.shard, own.owner, own.hash);
    INSERT INTO chunk_releases (shard, claim, hash, writers, due_ms)
    VALUES (own.shard, own.claim, own.hash, own.writers, CASE WHEN own.writers > 0 THEN own.busy_ms ELSE 0 END);
END $$;

-- A backup holds this for as long as it reads the store.
CREATE OR REPLACE FUNCTION collector_lock() RETURNS int8 LANGUAGE sql IMMUTABLE AS $$
    SELECT hashtext('feedd.collector')::int8
$$;

-- Takes a step with each kind of waste, and returns releases to carry out. A row without a claim says
-- that there may be more. While there is no work, it writes nothing.
CREATE OR REPLACE FUNCTION collect_chunks(most int8) RETURNS TABLE (its_shard int2, its_claim int8, its_hash text)
LANGUAGE plpgsql AS $$
DECLARE
    at_ms int8 := trusted_now_ms();
    dropped file_contents;
    own user_chunks;
    work int8 := 0;
BEGIN
    IF (SELECT true FROM file_contents WHERE is_dropped AND is_local(shard) ORDER BY created LIMIT 1)
        OR (SELECT true FROM user_chunks
            WHERE uses = 0 AND due_ms <= at_ms AND (writers = 0 OR busy_ms <= at_ms) AND is_local(shard)
            ORDER BY due_ms LIMIT 1) THEN
        PERFORM take_ids(1);
        FOR dropped IN SELECT * FROM file_contents WHERE is_dropped AND is_local(shard) ORDER BY created LIMIT most LOOP
            DELETE FROM file_contents WHERE (shard, owner, file, version, view) =
                (dropped.shard, dropped.owner, dropped.file, dropped.version, dropped.view);
            PERFORM count_uses(dropped.owner, dropped.chunks, -1),
                    charge(dropped.owner, -:LEAST_CHARGE - length(dropped.chunks));
            EXIT WHEN work + length(dropped.chunks) > 1000 * :PACKED_CHUNK_SIZE;
            work := work + length(dropped.chunks);
        END LOOP;
        FOR own IN SELECT * FROM user_chunks
                   WHERE uses = 0 AND due_ms <= at_ms AND (writers = 0 OR busy_ms <= at_ms) AND is_local(shard)
                   ORDER BY due_ms LIMIT most LOOP
            PERFORM give_up_chunk(own), charge(own.owner, -greatest(own.size, :LEAST_CHARGE));
        END LOOP;
        RETURN NEXT;
    END IF;
    IF pg_try_advisory_xact_lock_shared(collector_lock()) THEN
        RETURN QUERY SELECT shard, claim, encode(hash, 'hex') FROM chunk_releases
                     WHERE due_ms <= at_ms AND is_local(shard) ORDER BY due_ms LIMIT most;
    END IF;
END $$;

-- Returns the generation whose bytes are to be removed, if nobody else holds them. Once they are, it
-- is called again with `is_removed`.
CREATE OR REPLACE FUNCTION release_chunk(number int8, its_claim int8, is_removed bool, its_hash bytea) RETURNS int8
LANGUAGE plpgsql AS $$
DECLARE
    unheld int8;
BEGIN
    PERFORM take_ids(1), require_local(ARRAY[number]);
    UPDATE chunk_holders SET is_last = true
    WHERE (shard, hash, claim) = (shard_of(number), its_hash, its_claim) AND NOT is_removed
      AND (is_last OR NOT EXISTS (SELECT FROM chunk_holders
                                  WHERE (shard, hash) = (shard_of(number), its_hash) AND claim <> its_claim
                                    AND NOT is_last))
    RETURNING generation INTO unheld;
    DELETE FROM chunk_holders WHERE (shard, hash, claim) = (shard_of(number), its_hash, its_claim) AND unheld IS NULL;
    RETURN unheld;
END $$;

-- Lets go of some of an erased user's chunks. False if they have none.
CREATE OR REPLACE FUNCTION forget_chunks(whose int8) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    own user_chunks;
BEGIN
    PERFORM require_users(ARRAY[whose]);
    PERFORM FROM user_chunks WHERE (shard, owner) = (shard_of(whose), whose) LIMIT 1;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    PERFORM take_ids(1);
    FOR own IN SELECT * FROM user_chunks WHERE (shard, owner) = (shard_of(whose), whose) LIMIT 200 LOOP
        PERFORM give_up_chunk(own);
    END LOOP;
    RETURN true;
END $$;

-- Who owns the store; see ownership.h. -----------------------------------------------------------

CREATE OR REPLACE FUNCTION present_mark() RETURNS text LANGUAGE sql STABLE AS $$
    SELECT left(encode(sha256(convert_to(this_instance(), 'UTF8')), 'hex'), :MARK_INSTANCE_SIZE)
           || lpad(to_hex(div(extract(epoch FROM now()), 60)::int8), 64 - :MARK_INSTANCE_SIZE, '0')
$$;

CREATE OR REPLACE FUNCTION present_namespace() RETURNS int8 LANGUAGE sql STABLE AS $$
    SELECT namespace FROM cluster WHERE home_instance = this_instance()
$$;

CREATE OR REPLACE FUNCTION drawn_lineage() RETURNS file_lineage LANGUAGE sql AS $$
    UPDATE file_lineage SET number = random_positive(), mark = present_mark(), namespace = present_namespace()
    WHERE number IS NULL;
    SELECT * FROM file_lineage
$$;

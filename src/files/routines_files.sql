-- Files and their versions.

-- name: files_routines

-- By its first bytes, whatever type it was given: JPEG, PNG, GIF, WebP, TIFF, HEIF and AVIF, and then
-- JPEG XL, JPEG 2000 and cameras' raw files, which can hold a location too.
CREATE OR REPLACE FUNCTION is_picture(head bytea) RETURNS bool LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(encode(head, 'hex') ~ ('^(ffd8ff|89504e47|47494638|52494646.{8}57454250|49492[ab]00|4d4d002[ab]'
        '|.{8}66747970(6865(69|76)|6d696631|6d736631|617669|63727820)'
        '|0000000c(4a584c|6a5020)|4949(524f|5253|5500)|4d4d4f52|46554a4946494c4d)'), false)
$$;

CREATE OR REPLACE FUNCTION note_file_change(whose int8, wanted int8, at_id int8) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE files SET changed = at_id WHERE (shard, owner, id) = (shard_of(whose), whose, wanted);
    INSERT INTO changes (position, kind, post, author) VALUES (at_id, :CHANGE_FILES, 0, whose);
END $$;

CREATE OR REPLACE FUNCTION drop_versions(whose int8, wanted int8, first int8, last int8) RETURNS bool
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE file_contents SET is_dropped = true, due_ms = NULL, retry_key = NULL
    WHERE (shard, owner, file) = (shard_of(whose), whose, wanted) AND version BETWEEN first AND last AND NOT is_dropped;
    RETURN FOUND;
END $$;

-- Adds a version of `target`, which may be new, and whose chunks have been found.
CREATE OR REPLACE FUNCTION add_version(target files, content file_contents, at_id int8) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO files AS known SELECT target.*
    ON CONFLICT (shard, owner, id) DO UPDATE
    SET version = greatest(known.version, target.version), is_deleted = false, conflict_of = target.conflict_of;
    INSERT INTO file_contents SELECT content.*;
    PERFORM count_uses(target.owner, content.chunks, 1), note_file_change(target.owner, target.id, at_id);
    PERFORM drop_versions(owner, file, version, version) FROM file_contents
    WHERE (shard, owner, file, version, view) =
        (target.shard, target.owner, target.id, target.version - :VERSIONS_KEPT, :VIEW_ORIGINAL) AND NOT is_attached;
END $$;

-- The commit point of a file. An import gives `at_ms`, and may give the id and the version.
CREATE OR REPLACE FUNCTION commit_file(
    whose int8, base int8, key int8, digest int8, quota int8, at_ms int8, given_id int8, given_version int8,
    their_name text, its_path text, its_type text, hashes bytea,
    OUT outcome int4, OUT its_id int8, OUT its_version int8, OUT missing text)
LANGUAGE plpgsql AS $$
DECLARE
    at_id int8;
    found_chunks record;
    target files;
    earlier file_contents;
    content file_contents;
BEGIN
    -- Asking what is missing keeps no other write waiting.
    PERFORM require_users(ARRAY[whose]);
    SELECT :FILE_LACKS_CHUNKS, (pack_chunks(whose, hashes)).missing INTO outcome, missing;
    IF missing IS NOT NULL THEN
        RETURN;
    END IF;
    at_id := take_ids(1);
    outcome := owner_refusal(whose, their_name);
    SELECT * INTO earlier FROM file_contents WHERE retry_key = key AND owner - 0 = whose;
    IF outcome IS NOT NULL OR FOUND THEN
        SELECT coalesce(outcome, CASE earlier.fingerprint WHEN digest THEN :WRITE_COMMITTED ELSE :FILE_KEY_REUSED END),
               earlier.file, earlier.version INTO outcome, its_id, its_version;
        RETURN;
    END IF;
    SELECT * INTO found_chunks FROM pack_chunks(whose, hashes);
    IF found_chunks.missing IS NOT NULL THEN
        SELECT :FILE_LACKS_CHUNKS, found_chunks.missing INTO outcome, missing;
        RETURN;
    END IF;

    SELECT * INTO target FROM files WHERE (path, owner * 1) = (its_path, whose);
    SELECT * INTO earlier FROM file_contents WHERE (shard, owner, file, version, view) =
        (target.shard, whose, target.id, coalesce(nullif(given_version, 0), target.version), :VIEW_ORIGINAL);
    IF (NOT earlier.is_dropped AND earlier.picture <> :PICTURE_REFUSED
        AND (earlier.chunks, earlier.type) = (found_chunks.packed, its_type))
        OR (at_ms <> 0 AND (target.is_deleted OR earlier.file IS NOT NULL)) THEN
        SELECT :WRITE_NEEDLESS, target.id, target.version INTO outcome, its_id, its_version;
        RETURN;
    ELSIF given_id <> 0 AND given_id IS DISTINCT FROM target.id AND (target.id IS NOT NULL OR EXISTS (
        SELECT FROM files WHERE (shard, owner, id) = (shard_of(whose), whose, given_id))) THEN
        outcome := :FILE_IS_STALE;
        RETURN;
    ELSIF NOT charge(whose, :LEAST_CHARGE + length(found_chunks.packed), quota) THEN
        outcome := :WRITE_OVER_LIMIT;
        RETURN;
    END IF;

    IF target.id IS NULL THEN
        target := ROW(whose, coalesce(nullif(given_id, 0), at_id), 0, at_id, NULL, shard_of(whose), false, its_path);
    ELSIF at_ms = 0 AND NOT target.is_deleted AND base <> target.version THEN
        target := ROW(whose, at_id, 0, at_id, target.id, target.shard, false,
                      regexp_replace(CASE WHEN octet_length(its_path) > :FILE_PATH_MAX - 32 THEN 'file' ELSE its_path END,
                                     '(?<=[^/])(\.[^./]*)?$', ' (conflict ' || at_id || ')\1'));
    END IF;
    target.version := coalesce(nullif(given_version, 0), target.version + 1);
    content := ROW(whose, target.id, target.version, CASE at_ms WHEN 0 THEN at_id ELSE id_at(at_ms) END,
                   found_chunks.total, nullif(key, 0), digest, NULL, NULL, NULL, target.shard, :VIEW_ORIGINAL,
                   :PICTURE_NONE, at_ms <> 0, false, its_type, found_chunks.packed);
    IF is_picture(found_chunks.first_bytes) THEN
        SELECT :PICTURE_PENDING, now_ms() INTO content.picture, content.due_ms;
    END IF;
    PERFORM add_version(target, content, at_id);
    SELECT :WRITE_COMMITTED, target.id, target.version INTO outcome, its_id, its_version;
END $$;

-- Deletes a file, unless it has gone on from `base`, or one of its earlier versions.
CREATE OR REPLACE FUNCTION delete_file(whose int8, wanted int8, base int8, only_version int8) RETURNS int4
LANGUAGE plpgsql AS $$
DECLARE
    at_id int8 := take_ids(1);
    target files;
BEGIN
    PERFORM require_local(ARRAY[whose]);
    SELECT * INTO target FROM files WHERE (shard, owner, id) = (shard_of(whose), whose, wanted);
    IF NOT FOUND OR only_version > target.version THEN
        RETURN :FILE_UNKNOWN;
    ELSIF target.is_deleted THEN
        RETURN :WRITE_NEEDLESS;
    ELSIF base NOT IN (0, target.version) OR only_version = target.version THEN
        RETURN :FILE_IS_STALE;
    ELSIF only_version > 0 THEN
        PERFORM drop_versions(whose, wanted, only_version, only_version);
    ELSE
        UPDATE files SET is_deleted = true, conflict_of = NULL WHERE (shard, owner, id) = (target.shard, whose, wanted);
        PERFORM drop_versions(whose, wanted, 1, target.version), note_file_change(whose, wanted, at_id);
    END IF;
    RETURN :WRITE_COMMITTED;
END $$;

-- Keeps a version, by default the latest, from being dropped for its age, and returns its number.
-- A picture goes to the head of the queue, since a post now waits for it.
CREATE OR REPLACE FUNCTION attach_version(whose int8, wanted int8, at_version int8) RETURNS int8
LANGUAGE plpgsql AS $$
DECLARE
    is_kept bool;
BEGIN
    PERFORM require_users(ARRAY[whose]);
    SELECT coalesce(nullif(at_version, 0), version) INTO at_version FROM files
    WHERE (shard, owner, id) = (shard_of(whose), whose, wanted);
    SELECT is_attached INTO is_kept FROM file_contents
    WHERE (shard, owner, file, version, view) = (shard_of(whose), whose, wanted, at_version, :VIEW_ORIGINAL);
    IF NOT is_kept THEN
        PERFORM take_ids(1);
        UPDATE file_contents SET is_attached = true, due_ms = CASE WHEN due_ms <= now_ms() THEN 0 ELSE due_ms END
        WHERE (shard, owner, file, version, view) = (shard_of(whose), whose, wanted, at_version, :VIEW_ORIGINAL);
    END IF;
    RETURN at_version;
END $$;

-- Voids every cursor. One from before the backup goes too, since its device may have saved since.
CREATE OR REPLACE FUNCTION begin_file_era() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM take_ids(1);
    INSERT INTO file_eras (shard, era) SELECT shard, random_positive() FROM local_shards
    ON CONFLICT (shard) DO UPDATE SET era = excluded.era;
END $$;

-- Pictures. --------------------------------------------------------------------------------------

CREATE OR REPLACE FUNCTION claim_picture(lease_ms int8) RETURNS SETOF file_contents LANGUAGE plpgsql AS $$
DECLARE
    at_ms int8 := now_ms();
    due file_contents;
BEGIN
    PERFORM FROM file_contents WHERE due_ms <= at_ms AND is_local(shard) ORDER BY due_ms LIMIT 1;
    IF FOUND THEN
        PERFORM take_ids(1);
        SELECT * INTO due FROM file_contents WHERE due_ms <= at_ms AND is_local(shard) ORDER BY due_ms LIMIT 1;
        RETURN QUERY UPDATE file_contents SET due_ms = at_ms + lease_ms
                     WHERE (shard, owner, file, version, view) = (due.shard, due.owner, due.file, due.version, due.view)
                     RETURNING *;
    END IF;
END $$;

-- `state` may leave it pending, to be tried again soon. If it is ready, the other two views are given.
CREATE OR REPLACE FUNCTION finish_picture(
    whose int8, wanted int8, at_version int8, state int8, its_width int8, its_height int8, types text[], hashes bytea[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    at_id int8 := take_ids(1);
    found_chunks record;
BEGIN
    PERFORM require_local(ARRAY[whose]);
    IF state = :PICTURE_READY AND (pack_chunks(whose, hashes[1] || hashes[2])).missing IS NOT NULL THEN
        state := :PICTURE_PENDING;
    END IF;
    UPDATE file_contents
    SET picture = state, width = its_width, height = its_height,
        due_ms = CASE state WHEN :PICTURE_PENDING THEN now_ms() + 2000 END
    WHERE (shard, owner, file, version, view) = (shard_of(whose), whose, wanted, at_version, :VIEW_ORIGINAL)
      AND picture = :PICTURE_PENDING AND NOT is_dropped;
    IF NOT FOUND OR state = :PICTURE_PENDING THEN
        RETURN;
    END IF;
    FOR its_view IN 1 .. CASE state WHEN :PICTURE_READY THEN :VIEW_THUMBNAIL ELSE 0 END LOOP
        SELECT * INTO found_chunks FROM pack_chunks(whose, hashes[its_view]);
        INSERT INTO file_contents (shard, owner, file, version, view, created, size, picture, width, height, type, chunks)
        VALUES (shard_of(whose), whose, wanted, at_version, its_view, at_id, found_chunks.total, state, its_width,
                its_height, types[its_view], found_chunks.packed);
        PERFORM count_uses(whose, found_chunks.packed, 1), charge(whose, :LEAST_CHARGE + length(found_chunks.packed));
    END LOOP;
    PERFORM note_file_change(whose, wanted, at_id);
END $$;

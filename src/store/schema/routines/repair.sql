-- Routines that repair what a restore has left with only one of its two halves.

-- name: routines_repair

-- Removes posts whose bodies are lost, and frees their keys so that the app can post them again.
-- A post whose body is a tombstone keeps its key, which then stands for a deleted post.
CREATE OR REPLACE FUNCTION unindex_posts(authors int8[], ids int8[], are_lost int8[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM commit_deletions(authors, ids, NULL);
    WITH lost AS (
        SELECT author, id FROM unnest(authors, ids, are_lost) AS q(author, id, is_lost) WHERE is_lost > 0
    ), retries AS (
        DELETE FROM idempotency AS stored USING lost
        WHERE shard = ANY (ARRAY[shard_of(lost.author)])
          AND (stored.author, post) = (lost.author, lost.id)
    )
    DELETE FROM post_keys AS stored USING lost
    WHERE shard = ANY (ARRAY[shard_of(lost.author)])
      AND (stored.author, post) = (lost.author, lost.id);
END $$;

-- Makes each owner's mirror a copy of the other's side, even if the mirror is the newer. A block
-- that stands ends the owner's follow.
CREATE OR REPLACE FUNCTION force_mirrors(
    owners int8[], others int8[], versions int8[], followings int8[], blockings int8[],
    last_blocks int8[], owner_names text[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(owners));
    was relations;
    side relations;
BEGIN
    PERFORM require_users(owners);
    FOR n IN 1 .. cardinality(owners) LOOP
        was := load_relation(owners[n], others[n]);
        side := was;
        side.mirror_version := nullif(versions[n], 0);
        side.followed := nullif(followings[n], :RELATION_NEVER_SET);
        side.blocked := nullif(blockings[n], 0);
        side.mirror_last_block := nullif(last_blocks[n], 0);
        IF blockings[n] > 0 OR last_blocks[n] > greatest(was.mirror_last_block, was.following) THEN
            side.following := 0;
            side.version := nth_id(first_id, n);
        END IF;
        PERFORM save_relation(was, side, owner_names[n]);
    END LOOP;
END $$;

-- Deletes all that users have stored here. The fence keeps writes out meanwhile, and reads go on.
CREATE OR REPLACE FUNCTION reset_server() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    name text;
BEGIN
    PERFORM pg_advisory_xact_lock(fence()), require_version();
    FOREACH name IN ARRAY sharded_tables() || '{outbox, pending_changes, changes, imports, import_batches}' LOOP
        EXECUTE format('DELETE FROM %I', name);
    END LOOP;
END $$;

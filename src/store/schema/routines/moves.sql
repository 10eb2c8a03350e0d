-- The steps of a move of shards; store/admin/move.c has their order. A move's publication, slot and
-- subscription all have its `label` for their name.

-- name: routines_moves

-- On the source. ---------------------------------------------------------------------------------

CREATE OR REPLACE FUNCTION publish_shards(label text, shards int8[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF NOT shards <@ ARRAY(SELECT shard::int8 FROM local_shards) THEN
        RAISE 'this server does not own all the shards that the map gives it';
    END IF;
    EXECUTE format('CREATE PUBLICATION %I FOR TABLE move_barriers, %s', label, (
        SELECT string_agg(format('%I WHERE (shard = ANY (%L::int2[]))', name, shards), ', ')
        FROM unnest(sharded_tables()) AS name));
END $$;

-- The point of no return. The caller holds the fence up, and the target has every change. Without
-- the publication, which an undoing would have dropped, it fails.
CREATE OR REPLACE FUNCTION hand_over(label text, version int8, shards int8[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('DROP PUBLICATION %I', label);
    WITH given AS (DELETE FROM local_shards WHERE shard = ANY (shards) RETURNING shard)
    INSERT INTO foreign_shards TABLE given;
    UPDATE server SET map_version = version;
END $$;

-- The target may connect again between the end of a slot's sender and the drop.
CREATE OR REPLACE FUNCTION stop_publishing(label text, subscription int8) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    slot record;
BEGIN
    LOOP
        SELECT slot_name, active_pid INTO slot FROM pg_replication_slots
        WHERE database = current_database()
          AND (slot_name = label OR starts_with(slot_name, format('pg_%s_sync_', subscription)));
        EXIT WHEN NOT FOUND;
        BEGIN
            PERFORM pg_terminate_backend(slot.active_pid, 1000);
            PERFORM pg_drop_replication_slot(slot.slot_name);
        EXCEPTION WHEN object_in_use OR undefined_object THEN
            PERFORM pg_sleep(0.01);
        END;
    END LOOP;
    EXECUTE format('DROP PUBLICATION IF EXISTS %I', label);
END $$;

-- On the target. ---------------------------------------------------------------------------------

-- Returns the oid of the subscription, which does nothing until it is enabled.
CREATE OR REPLACE FUNCTION subscribe_to_shards(label text, shards int8[], source text) RETURNS int8
LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM local_shards WHERE shard = ANY (shards)) THEN
        RAISE 'this server owns a shard that the map gives to another';
    END IF;
    INSERT INTO foreign_shards SELECT unnest(shards);
    EXECUTE format('CREATE SUBSCRIPTION %1$I CONNECTION %2$L PUBLICATION %1$I
                    WITH (create_slot = false, enabled = false, disable_on_error = true)',
                   label, source);
    RETURN (SELECT oid::int8 FROM pg_subscription WHERE subname = label);
EXCEPTION WHEN insufficient_privilege THEN
    RAISE 'the role cannot subscribe; grant it pg_create_subscription, which PostgreSQL has from 16 on: %',
          SQLERRM;
END $$;

CREATE OR REPLACE FUNCTION start_copying(label text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('ALTER SUBSCRIPTION %I ENABLE', label);
END $$;

-- Later ids of these shards must lie above all that the source has given them.
CREATE OR REPLACE FUNCTION take_over(version int8, shards int8[], source_clock int8) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE server SET map_version = version WHERE map_version < version;
    IF FOUND THEN
        PERFORM FROM clock FOR UPDATE; -- so that no share of a count is logged across this commit
        PERFORM raise_clock(source_clock);
        WITH taken AS (DELETE FROM foreign_shards WHERE shard = ANY (shards) RETURNING shard)
        INSERT INTO local_shards TABLE taken;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION unsubscribe(label text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_subscription WHERE subname = label) THEN
        EXECUTE format('ALTER SUBSCRIPTION %I DISABLE', label);
        EXECUTE format('ALTER SUBSCRIPTION %I SET (slot_name = NONE)', label);
        EXECUTE format('DROP SUBSCRIPTION %I', label);
    END IF;
END $$;

-- On both. ---------------------------------------------------------------------------------------

CREATE OR REPLACE FUNCTION sum_shards(shards int8[])
RETURNS TABLE (name text, row_count int8, checksum int8) LANGUAGE plpgsql STABLE AS $$
BEGIN
    FOREACH name IN ARRAY sharded_tables() LOOP
        EXECUTE format('SELECT count(*), bit_xor(hash_record_extended(stored, 0))
                        FROM %I AS stored WHERE shard = ANY ($1)', name)
        INTO row_count, checksum USING shards::int2[];
        RETURN NEXT;
    END LOOP;
END $$;

-- Removes one foreign shard, and returns how many are left.
CREATE OR REPLACE FUNCTION remove_foreign_shard() RETURNS int8 LANGUAGE plpgsql AS $$
DECLARE
    leaving int2;
    name text;
BEGIN
    DELETE FROM move_barriers;
    DELETE FROM foreign_shards WHERE shard = (SELECT min(shard) FROM foreign_shards)
    RETURNING shard INTO leaving;
    FOREACH name IN ARRAY sharded_tables() LOOP
        EXECUTE format('DELETE FROM %I WHERE shard = $1', name) USING leaving;
    END LOOP;
    RETURN (SELECT count(*) FROM foreign_shards);
END $$;

-- The shards that have rows in some table, although the server neither owns nor hosts them.
CREATE OR REPLACE FUNCTION stray_shards() RETURNS SETOF int4 LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY EXECUTE (
        SELECT format('SELECT n FROM generate_series(0, :SHARD_COUNT - 1) AS n
                       WHERE n NOT IN (TABLE local_shards UNION ALL TABLE foreign_shards) AND (%s)',
                      string_agg(format('(SELECT true FROM %I WHERE shard = n LIMIT 1)', name), ' OR '))
        FROM unnest(sharded_tables()) AS name);
END $$;

-- One step of a backfill; see struct migration_task.

-- name: routines_backfill

-- Locks the next rows of a table, runs `change` on them, and stores how far it has come. Returns
-- the number of rows done so far, or 0 once the task has finished and is deleted.
--
-- It gives up on a lock long before PostgreSQL looks for deadlocks, so a live write is never the one
-- to fail, whatever the order of its locks. The caller then tries again.
CREATE OR REPLACE FUNCTION backfill_batch(task text, walked regclass, change text, most int8)
RETURNS int8 LANGUAGE plpgsql
SET lock_timeout = '20ms' SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off
AS $$
DECLARE
    key_columns text;
    reached jsonb;
    batch tid[];
    done int8;
BEGIN
    SELECT string_agg(quote_ident(attname), ', ' ORDER BY n) INTO key_columns
    FROM pg_constraint, unnest(conkey) WITH ORDINALITY AS key(number, n), pg_attribute
    WHERE conrelid = walked AND contype = 'p' AND attrelid = walked AND attnum = number;
    SELECT last_key INTO STRICT reached FROM migration_tasks WHERE name = task FOR UPDATE;

    EXECUTE format('SELECT ARRAY(SELECT ctid FROM %1$s WHERE $1 IS NULL OR (%2$s) > (
                                     SELECT %2$s FROM jsonb_populate_record(NULL::%1$s, $1))
                                 ORDER BY %2$s LIMIT $2 FOR UPDATE)', walked, key_columns)
    INTO batch USING reached, most;
    IF cardinality(batch) = 0 THEN
        DELETE FROM migration_tasks WHERE name = task;
        RETURN 0;
    END IF;

    EXECUTE format('SELECT to_jsonb(last) FROM (SELECT %s FROM %s WHERE ctid = $1) AS last',
                   key_columns, walked)
    INTO STRICT reached USING batch[cardinality(batch)];
    EXECUTE format('WITH batch AS MATERIALIZED (SELECT * FROM %s WHERE ctid = ANY ($1)) %s',
                   walked, change)
    USING batch;
    UPDATE migration_tasks SET last_key = reached, rows_done = rows_done + cardinality(batch)
    WHERE name = task RETURNING rows_done INTO done;
    RETURN done;
END $$;

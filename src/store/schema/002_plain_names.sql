-- Gives each server's own tables and columns plain names, and adds the table of an upgrade's tasks.
-- No row is rewritten.
--
-- The processes of version 1 state no version, so routines/version.sql refuses their writes. A write
-- that is inside one of their own routines while this commits is stopped by the names: it has yet to
-- read clock.last or owned_shards, or else it holds a lock for which this waits.

-- name: migration_2
ALTER TABLE clock RENAME last TO last_id;

ALTER TABLE owned_shards RENAME TO local_shards;
ALTER INDEX owned_shards_pkey RENAME TO local_shards_pkey;
ALTER TABLE guest_shards RENAME TO foreign_shards;
ALTER INDEX guest_shards_pkey RENAME TO foreign_shards_pkey;

ALTER TABLE move_marks RENAME mark TO barrier;
ALTER TABLE move_marks RENAME TO move_barriers;
ALTER INDEX move_marks_pkey RENAME TO move_barriers_pkey;

ALTER TABLE outbox RENAME turn TO lease;
ALTER TABLE outbox RENAME marked TO marked_stale;

ALTER TABLE recounts RENAME TO changed_counts;
ALTER INDEX recounts_pkey RENAME TO changed_counts_pkey;
ALTER SEQUENCE recounts_serial_seq RENAME TO changed_counts_serial_seq;

ALTER TABLE import_places RENAME TO import_offsets;
ALTER INDEX import_places_pkey RENAME TO import_offsets_pkey;

ALTER TABLE cluster RENAME roll_call TO catch_up_request;
ALTER TABLE processes RENAME roll_call TO catch_up_request;

DELETE FROM processes;

-- The indexes and backfills that this server has yet to finish.
CREATE TABLE migration_tasks (
    name      text PRIMARY KEY,
    last_key  jsonb, -- of the last row that a backfill has done
    rows_done int8 NOT NULL DEFAULT 0
);

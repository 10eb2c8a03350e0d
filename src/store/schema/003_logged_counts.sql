-- Lets processes keep counts and readers' own reactions current from the change log alone.
--
-- From here on `likes.since` is negative once a like has ended, and its size is the time of the
-- row's last change. So of two reports of one like, the larger in size is the later.

-- name: migration_3
ALTER TABLE posts DROP counted;

ALTER TABLE changed_counts RENAME TO pending_changes;
ALTER INDEX changed_counts_pkey RENAME TO pending_changes_pkey;
ALTER SEQUENCE changed_counts_serial_seq RENAME TO pending_changes_serial_seq;
ALTER TABLE pending_changes ADD reader_changes bytea; -- packed: user, key, value ...

-- An entry of kind CHANGE_PENDING holds all that was pending.
ALTER TABLE changes ADD subtotals bytea,              -- packed: post, likes, replies, reposts ...
                    ADD reader_changes bytea;

ALTER TABLE pending_changes ALTER reader_changes SET STORAGE EXTERNAL;
ALTER TABLE changes ALTER subtotals SET STORAGE EXTERNAL, ALTER reader_changes SET STORAGE EXTERNAL;

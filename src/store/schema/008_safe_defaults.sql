-- Lets feedd stand a clock that jumps ahead, a write that cannot be finished, and a copy of its
-- databases. No row is rewritten.

-- name: migration_8
-- See routines/clock.sql.
ALTER TABLE clock ADD witnessed_ms int8;

-- The relay still tries such a row, but nothing waits for it.
ALTER TABLE outbox ADD set_aside bool NOT NULL DEFAULT false;

-- See routines/namespace.sql.
ALTER TABLE cluster ADD namespace int8,
                    ADD home_instance text,
                    ADD doubted_at timestamptz;

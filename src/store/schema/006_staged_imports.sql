-- Lets workers finish an import; imports/apply.h has the design. Only the home server has rows.

-- name: migration_6
-- One row at most.
CREATE TABLE imports (
    id         int8 PRIMARY KEY,
    due_at     timestamptz NOT NULL DEFAULT now() + interval '3 seconds', -- for a worker
    taken_over bool NOT NULL DEFAULT false
);

-- In the order of their stages.
CREATE TABLE import_batches (
    serial  int8 GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    stage   int2 NOT NULL, -- see enum import_stage, which also says what the last two hold
    shard   int2 NOT NULL,
    numbers bytea,
    json    text
);
ALTER TABLE import_batches ALTER numbers SET STORAGE EXTERNAL, ALTER json SET STORAGE EXTERNAL;

-- name: migration_10
-- See feed/act.h. What does not apply is NULL.
CREATE TYPE act AS (
    shard    int2, -- one that the commit has written to
    kind     int4,
    actor    int8,
    other    int8, -- the user to whom it is done, where there is no post to tell
    post     int8,
    since    int8, -- of what has begun, as its own row has it
    original int8, -- of a plain repost
    details  text, -- a JSON object
    in_group int8
);

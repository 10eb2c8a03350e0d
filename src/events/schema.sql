-- An event has an id of its server, and is in a shard of the commit that it reports. So the settled
-- point is a cursor that misses nothing, on any number of servers and through a move.
--
-- It holds only numbers. Names and posts are added when it is read, so a deletion reaches it at once.

-- name: events_migration
CREATE TABLE events (
    id      int8 NOT NULL,
    actor   int8,
    other   int8,
    post    int8,
    kind    int4 NOT NULL,
    shard   int2 NOT NULL,
    details text,
    PRIMARY KEY (shard, id)
);
CREATE INDEX events_in_order ON events (id) WHERE kind > 0;
CREATE INDEX events_of_actor ON events (actor) WHERE actor IS NOT NULL;
CREATE INDEX events_of_other ON events (other) WHERE other IS NOT NULL;

-- One row, which counts only on the home server.
CREATE TABLE event_log (
    floor      int8 NOT NULL DEFAULT 0, -- events up to this id may have been removed
    -- The webhook.
    delivered  int8 NOT NULL DEFAULT 0, -- up to this id
    lease      int8 NOT NULL DEFAULT 0, -- counts claims
    due_at     timestamptz NOT NULL DEFAULT now(),
    failures   int4 NOT NULL DEFAULT 0, -- in a row
    last_error text
) WITH (fillfactor = 10);
INSERT INTO event_log DEFAULT VALUES;

-- name: events_routines
CREATE OR REPLACE FUNCTION log_events(acts act[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(acts));
BEGIN
    INSERT INTO events (shard, id, kind, actor, other, post, details)
    SELECT shard, nth_id(first_id, ordinality), kind, actor, other, post, details FROM unnest(acts) WITH ORDINALITY;
END $$;

CREATE OR REPLACE FUNCTION remove_events(through int8) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(fence()), require_version(), commit_lazily();
    DELETE FROM events WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM events WHERE kind > 0 AND id <= through AND shard NOT IN (TABLE foreign_shards)
        ORDER BY id LIMIT :EVENTS_IN_A_SWEEP FOR UPDATE SKIP LOCKED));
END $$;

-- The deletions of their posts stay, without them, since a search index must still hear of those.
CREATE OR REPLACE FUNCTION forget_events(shards int8[], whose int8) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    theirs tid[];
BEGIN
    PERFORM require_shards(shards);
    theirs := ARRAY(
        (SELECT ctid FROM events WHERE actor = whose AND shard::int8 = ANY (shards) LIMIT 1000)
        UNION ALL (SELECT ctid FROM events WHERE other = whose AND shard::int8 = ANY (shards) LIMIT 1000));
    DELETE FROM events WHERE ctid = ANY (theirs) AND kind + 0 <> :ACT_POST_DELETED;
    UPDATE events SET actor = NULL WHERE ctid = ANY (theirs);
    RETURN cardinality(theirs) > 0;
END $$;

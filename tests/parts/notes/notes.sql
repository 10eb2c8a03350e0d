-- name: notes_migration
CREATE TABLE notes (
    shard     int2 NOT NULL,
    recipient int8 NOT NULL,
    id        int8 NOT NULL,
    text      text NOT NULL,
    PRIMARY KEY (shard, recipient, id)
);

-- name: notes_routines
CREATE OR REPLACE FUNCTION commit_note(sender int8, recipient int8, note text) RETURNS int8
LANGUAGE plpgsql AS $$
DECLARE
    new_id int8 := take_ids(1);
BEGIN
    PERFORM require_users(ARRAY[sender]);
    INSERT INTO outbox (id, kind, actor, subject, text)
    VALUES (new_id, :OUTBOX_NOTE, sender, recipient, note);
    RETURN new_id;
END $$;

CREATE OR REPLACE FUNCTION deliver_note(to_user int8, note_id int8, note text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    logged_at int8 := take_ids(1);
BEGIN
    PERFORM require_users(ARRAY[to_user]);
    INSERT INTO notes VALUES (shard_of(to_user), to_user, note_id, note) ON CONFLICT DO NOTHING;
    INSERT INTO changes (position, kind, post, author) VALUES (logged_at, :CHANGE_NOTE, 0, to_user);
END $$;

-- name: commit_note
SELECT commit_note($1, $2, $3)

-- name: deliver_note
SELECT deliver_note($1, $2, $3)

-- name: next_note
SELECT id, text FROM notes
WHERE (shard, recipient) = (shard_of($1), $1) AND id > $2 ORDER BY id LIMIT 1

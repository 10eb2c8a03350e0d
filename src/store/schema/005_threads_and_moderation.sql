-- Lets a reply follow the rules of its thread, streams take back what depends on a changed post or
-- account, and counts leave out hidden posts and suspended users. No row is rewritten.

-- name: migration_5
-- These are NULL until they are found; store/data/threads.h says when that is. From here on a
-- tombstone keeps its reply_to, and that of a plain repost its repost_of.
ALTER TABLE posts ADD parent_author int8,
                  ADD root_author int8,   -- of the thread's first post
                  ADD depends_on int8[];  -- the other posts and users that decide how it shows

-- The id of the last hiding, or of the last showing as a negative number.
ALTER TABLE author_posts ADD hiding int8;

-- routines/recounts.sql explains these three.
ALTER TABLE users ADD hidden_posts int8 NOT NULL DEFAULT 0,
                  ADD uncounted_through int8;

CREATE TABLE pending_recounts (
    number int8 NOT NULL,
    since  int8 NOT NULL,
    shard  int2 NOT NULL,
    PRIMARY KEY (shard, number)
);
INSERT INTO pending_recounts
SELECT number, last_id, shard FROM users, clock WHERE state = :USER_SUSPENDED;

-- What the suspended users of one shard take off a user's counts.
CREATE TABLE uncounted_follows (
    other     int8 NOT NULL,
    followers int8 NOT NULL,
    following int8 NOT NULL,
    shard     int2 NOT NULL,
    PRIMARY KEY (shard, other)
);
CREATE INDEX uncounted_follows_of_user ON uncounted_follows (other);

-- The old entries do not say enough for a stream to resume from them.
TRUNCATE changes;
UPDATE server SET log_floor = last_id FROM clock;
DROP INDEX changes_of_bodies;
CREATE INDEX changes_for_streams ON changes (position)
    WHERE kind IN (:CHANGE_BODY, :CHANGE_RELATIONS, :CHANGE_AUTHOR_LOST, :CHANGE_RESTRICTED);

-- name: backfill_hidden_posts
SELECT queue_hidings(array_agg(author), array_agg(id)) FROM batch
WHERE hidden AND author_name IS NOT NULL HAVING count(*) > 0

-- name: backfill_reactions_to_reposts
-- Any server may have such reactions, so the outbox takes the reposts to all of them.
INSERT INTO outbox (id, kind, actor, data, due_at)
SELECT take_ids(1), :OUTBOX_REPOSTS, 0, json_object_agg(id, repost_of), now() FROM batch
WHERE repost_of IS NOT NULL AND text IS NULL AND data IS NULL HAVING count(*) > 0

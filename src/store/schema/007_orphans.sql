-- Lets a user's count of posts leave out their orphans; routines/orphans.sql has the design. No row
-- is rewritten.

-- name: migration_7
ALTER TABLE author_posts ADD orphaned bool NOT NULL DEFAULT false;

-- Posts whose plain reposts are to be checked. `shard` is that of the write which asked for it.
CREATE TABLE pending_originals (
    since int8 NOT NULL,
    post  int8 NOT NULL,
    shard int2 NOT NULL,
    PRIMARY KEY (shard, since, post)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000,
        vacuum_truncate = false);

-- name: backfill_orphans
SELECT take_ids(1), queue_originals(array_agg(shard), array_agg(repost_of)) FROM batch
WHERE plain HAVING count(*) > 0

-- An orphan is a plain repost whose original nobody may see. It is in no list, and so it is not
-- among its author's counted posts.
--
-- The two posts may be on any servers. So a write that adds a plain repost, or changes whether a post
-- shows, only queues the original. A worker then reads that post and marks its reposts everywhere.
-- A commit that marks any queues the original again, so the last word is never that of a stale read.

-- name: routines_orphans

-- What a post adds to its author's `hidden_posts`.
CREATE OR REPLACE FUNCTION omission(entry author_posts) RETURNS int4 LANGUAGE sql IMMUTABLE AS $$
    SELECT (coalesce(entry.hiding, 0) > 0 OR entry.orphaned OR entry.unlisted OR entry.limited)::int4
$$;

-- The caller has taken ids, so no worker has these rows in hand yet.
CREATE OR REPLACE FUNCTION queue_originals(shards int8[], originals int8[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO pending_originals (shard, since, post)
    SELECT shard, last_id, post FROM unnest(shards, originals) AS q(shard, post), clock
    ON CONFLICT DO NOTHING;
END $$;

-- False if all were marked rightly already.
CREATE OR REPLACE FUNCTION mark_orphans(shards int8[], unseen int8[], seen int8[]) RETURNS bool
LANGUAGE plpgsql AS $$
DECLARE
    wrong author_posts[];
BEGIN
    PERFORM require_shards(shards);
    wrong := ARRAY(
        SELECT stored
        FROM (SELECT unnest(unseen), false UNION ALL SELECT unnest(seen), true) AS q(original, mark),
        LATERAL (SELECT stored FROM author_posts AS stored
                 WHERE plain::int4 = 1 -- spelled so that only the index by original fits
                   AND repost_of = original AND orphaned = mark AND shard::int8 = ANY (shards)
                 OFFSET 0) AS reposts
        LIMIT 500);
    IF cardinality(wrong) = 0 THEN
        RETURN false;
    END IF;

    PERFORM take_ids(1);
    WITH marked AS (
        UPDATE author_posts AS stored SET orphaned = NOT was.orphaned FROM unnest(wrong) AS was
        WHERE stored.shard = ANY (ARRAY[was.shard]) AND (stored.author, stored.id) = (was.author, was.id)
          AND stored.orphaned = was.orphaned
        RETURNING stored.*
    )
    UPDATE users SET hidden_posts = hidden_posts + more
    FROM (SELECT shard, author, sum(CASE WHEN orphaned THEN 1 ELSE -1 END) FROM marked
          WHERE coalesce(hiding, 0) <= 0 AND NOT limited GROUP BY 1, 2) AS gained(home, author, more)
    WHERE shard = ANY (ARRAY[home]) AND number = author;

    -- If the limit has cut the search short, it is not known which originals have more.
    PERFORM queue_originals(array_agg(wrong[1].shard), array_agg(post)) FROM unnest(unseen || seen) AS post
    WHERE cardinality(wrong) = 500 OR post IN (SELECT repost_of FROM unnest(wrong));
    RETURN true;
END $$;

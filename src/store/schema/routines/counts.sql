-- The counts of likes, replies and reposts. Each is kept on the server of whoever reacts.

-- name: routines_counts

-- Adds to the users' sub-counters, and notes the posts for the change log. Whoever has a number of
-- reposts here, even 0, has their state loaded again.
CREATE OR REPLACE FUNCTION add_to_counts(
    actors int8[], targets int8[], more_likes int8[], more_replies int8[], more_reposts int8[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    WITH counted AS (
        INSERT INTO counts (shard, post, likes, replies, reposts)
        SELECT shard_of(actor), post, coalesce(sum(likes), 0), coalesce(sum(replies), 0),
               coalesce(sum(reposts), 0)
        FROM unnest(actors, targets, more_likes, more_replies, more_reposts)
            AS q(actor, post, likes, replies, reposts)
        GROUP BY 1, 2 ORDER BY 1, 2
        ON CONFLICT (shard, post) DO UPDATE
        SET likes = counts.likes + excluded.likes, replies = counts.replies + excluded.replies,
            reposts = counts.reposts + excluded.reposts
        RETURNING post
    )
    INSERT INTO pending_changes (posts, reader_changes)
    SELECT array_agg(post), (SELECT string_agg(reader_change(actor, :READER_RELOAD, 0), '')
                             FROM unnest(actors, more_reposts) AS q(actor, reposts)
                             WHERE reposts IS NOT NULL)
    FROM counted HAVING count(*) > 0;
END $$;

-- Counts posts that have come, with a step of 1, or gone, with -1, for the posts that they name.
CREATE OR REPLACE FUNCTION count_links(linked author_posts[], step int8) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM add_to_counts(array_agg(author), array_agg(post), NULL, array_agg(reply * weight),
                          array_agg(repost * weight))
    FROM unnest(linked),
    LATERAL (VALUES (reply_to, step, NULL), (repost_of, NULL, step)) AS link(post, reply, repost),
    LATERAL (SELECT (coalesce(hiding, 0) <= 0 AND NOT limited AND is_counted(author, id))::int4) AS shown(weight)
    WHERE post > 0;
    PERFORM queue_originals(array_agg(shard), array_agg(repost_of)) FROM unnest(linked)
    WHERE plain AND step > 0 HAVING count(*) > 0;
END $$;

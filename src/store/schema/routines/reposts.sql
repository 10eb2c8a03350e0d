-- Release 0.1.0 let likes and replies name a plain repost. This gives them to its original.

-- name: routines_reposts

-- `originals` is a JSON object with the original of each repost. The bodies of the replies follow
-- when their threads are found.
CREATE OR REPLACE FUNCTION move_reactions(shards int8[], originals text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    repost_ids int8[];
    targets int8[];
    likers int8[];
    liked int8[];
    replies author_posts[];
BEGIN
    PERFORM hold_back_likes(), take_ids(1), require_shards(shards);
    SELECT array_agg(key::int8), array_agg(value::int8) INTO repost_ids, targets
    FROM json_each_text(originals::json);

    -- A like of the original that stands, or that ended later, has the last word.
    WITH moved AS (
        DELETE FROM likes WHERE post = ANY (repost_ids) AND since > 0 AND shard::int8 = ANY (shards)
        RETURNING shard, liker, targets[array_position(repost_ids, post)] AS original, since
    ), added AS (
        INSERT INTO likes (shard, liker, post, since)
        SELECT shard, liker, original, max(since) FROM moved GROUP BY 1, 2, 3
        ON CONFLICT (shard, liker, post) DO UPDATE SET since = excluded.since
        WHERE likes.since BETWEEN -excluded.since AND 0
        RETURNING liker, post
    )
    SELECT array_agg(liker), array_agg(post) INTO likers, liked FROM added;
    PERFORM add_to_counts(array_agg(liker), array_agg(post), array_agg(is_counted(liker, post)::int4),
                          NULL, array_agg(0))
    FROM unnest(likers, liked) AS q(liker, post);

    WITH moved AS (
        UPDATE author_posts SET reply_to = targets[array_position(repost_ids, reply_to)]
        WHERE reply_to = ANY (repost_ids) AND shard::int8 = ANY (shards)
        RETURNING author, id, shard, pulled, plain, reply_to, NULL::int8, hiding, orphaned, unlisted, expires_ms,
                  limited
    )
    SELECT array_agg(ROW(moved.*)::author_posts) INTO replies FROM moved;
    PERFORM count_links(replies, 1);

    DELETE FROM counts WHERE post = ANY (repost_ids) AND shard::int8 = ANY (shards);
END $$;

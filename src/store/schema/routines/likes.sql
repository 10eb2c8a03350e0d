-- Likes, and the counts of likes, replies and reposts. All are on the server of whoever reacts.
-- A commit locks the clock, if at all, then likes, then counts, each in key order.

-- name: routines_reactions

-- Adds to the users' sub-counters, and notes the posts for the change log.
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
    INSERT INTO changed_counts (posts) SELECT array_agg(DISTINCT post) FROM counted HAVING count(*) > 0;
END $$;

-- Counts posts that have come, with a step of 1, or gone, with -1, for the posts that they name.
CREATE OR REPLACE FUNCTION count_links(authors int8[], reply_tos int8[], repost_ofs int8[], step int8)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM add_to_counts(array_agg(author), array_agg(post), NULL, array_agg(reply), array_agg(repost))
    FROM unnest(authors, reply_tos, repost_ofs) AS q(author, reply_to, repost_of),
    LATERAL (VALUES (reply_to, step, 0), (repost_of, 0, step)) AS link(post, reply, repost)
    WHERE post > 0;
END $$;

-- Moves the noted posts to the change log, each once however often it was counted.
CREATE OR REPLACE FUNCTION log_changed_counts() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    changed int8[];
    first_id int8;
BEGIN
    IF (SELECT min(serial) FROM changed_counts) IS NULL THEN
        RETURN;
    END IF;
    PERFORM pg_advisory_xact_lock_shared(fence());
    PERFORM FROM clock FOR UPDATE;
    WITH taken AS (DELETE FROM changed_counts WHERE serial > 0 RETURNING posts)
    SELECT array_agg(DISTINCT post) INTO changed FROM taken, unnest(taken.posts) AS post;
    IF changed IS NOT NULL THEN
        first_id := take_ids(cardinality(changed));
        INSERT INTO changes (position, kind, post, author)
        SELECT nth_id(first_id, n), 5, post, 0 FROM unnest(changed) WITH ORDINALITY AS q(post, n);
    END IF;
END $$;

-- The whole of a like, or of its end. An import gives `sinces`, and adds only what was never stated.
-- The outcomes are those of enum write_outcome.
CREATE OR REPLACE FUNCTION commit_likes(
    likers int8[], targets int8[], wants int8[], names text[], sinces int8[] DEFAULT NULL)
RETURNS TABLE (ordinal int8, outcome int4) LANGUAGE plpgsql AS $$
DECLARE
    now_us int8 := (date_part('epoch', clock_timestamp()) * 1000000)::int8;
    refusals int4[];
    has_strangers bool;
    actors int8[];
    changed int8[];
    steps int8[];
BEGIN
    PERFORM require_users(likers);
    SELECT array_agg(CASE WHEN is_erased(state) THEN 5 WHEN users.name <> q.name THEN 4 END ORDER BY n),
           bool_or(number IS NULL)
    INTO refusals, has_strangers
    FROM unnest(likers, names) WITH ORDINALITY AS q(liker, name, n)
    LEFT JOIN users ON shard = shard_of(liker) AND number = liker;
    IF has_strangers THEN
        PERFORM take_ids(1);
        INSERT INTO users (shard, number, name)
        SELECT shard_of(liker), liker, name FROM unnest(likers, names) AS q(liker, name)
        ON CONFLICT DO NOTHING;
    END IF;

    -- A like that stood ends as -1 and any other as 0, so the sign is what the count gains.
    WITH written AS (
        INSERT INTO likes (shard, liker, post, since)
        SELECT DISTINCT ON (1, 2, 3) shard_of(liker), liker, post, wanted * coalesce(since, now_us + n)
        FROM unnest(likers, targets, wants, sinces, refusals) WITH ORDINALITY
            AS q(liker, post, wanted, since, refusal, n)
        WHERE refusal IS NULL ORDER BY 1, 2, 3, n DESC
        ON CONFLICT (shard, liker, post) DO UPDATE SET since = coalesce(nullif(excluded.since, 0), -1)
        WHERE sinces IS NULL AND (likes.since > 0) <> (excluded.since > 0)
        RETURNING liker, post, sign(since)::int8 AS step
    )
    SELECT array_agg(liker), array_agg(post), array_agg(step) INTO actors, changed, steps
    FROM written WHERE step <> 0;
    PERFORM add_to_counts(actors, changed, steps, NULL, NULL);

    RETURN QUERY
    SELECT n, CASE
        WHEN refusal IS NOT NULL THEN refusal
        WHEN sinces IS NULL THEN 1
        WHEN (liker, post) NOT IN (SELECT * FROM unnest(actors, changed)) THEN 7
        WHEN row_number() OVER (PARTITION BY liker, post ORDER BY n) > 1 THEN 7
        ELSE 1
    END
    FROM unnest(likers, targets, refusals) WITH ORDINALITY AS q(liker, post, refusal, n);
END $$;

-- A user's newest plain repost of a post.
CREATE OR REPLACE FUNCTION find_repost(by_author int8, original int8) RETURNS int8
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT max(id) FROM author_posts
            WHERE shard = shard_of(by_author) AND author = by_author AND repost_of = original AND plain);
END $$;

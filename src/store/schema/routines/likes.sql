-- Likes, on the server of whoever likes. A commit locks the clock, if at all, then likes, then
-- counts, each in key order.

-- name: routines_likes

-- The whole of a like, or of its end. An import gives `sinces`, and adds only what was never stated.
CREATE OR REPLACE FUNCTION commit_likes(
    likers int8[], targets int8[], wants int8[], names text[], sinces int8[] DEFAULT NULL)
RETURNS TABLE (ordinal int8, outcome int4) LANGUAGE plpgsql AS $$
DECLARE
    now_us int8 := (date_part('epoch', clock_timestamp()) * 1000000)::int8;
    refusals int4[];
    has_new_users bool;
    actors int8[];
    changed int8[];
    steps int8[];
BEGIN
    PERFORM require_users(likers);
    SELECT array_agg(CASE WHEN is_erased(state) THEN :WRITE_ERASED
                          WHEN users.name <> q.name THEN :WRITE_COLLISION END ORDER BY n),
           bool_or(number IS NULL)
    INTO refusals, has_new_users
    FROM unnest(likers, names) WITH ORDINALITY AS q(liker, name, n)
    LEFT JOIN users ON shard = shard_of(liker) AND number = liker;
    IF has_new_users THEN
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
        WHEN sinces IS NULL THEN :WRITE_COMMITTED
        WHEN (liker, post) NOT IN (SELECT * FROM unnest(actors, changed)) THEN :WRITE_NEEDLESS
        WHEN row_number() OVER (PARTITION BY liker, post ORDER BY n) > 1 THEN :WRITE_NEEDLESS
        ELSE :WRITE_COMMITTED
    END
    FROM unnest(likers, targets, refusals) WITH ORDINALITY AS q(liker, post, refusal, n);
END $$;

-- Likes, on the server of whoever likes. A commit takes likes_lock(), then the clock if it needs
-- that, and then likes and counts, each in key order.

-- name: routines_likes

-- The whole of a like, or of its end. An import gives `sinces`, and adds only what was never set.
-- `version` is the row's new `since`, or NULL if the row was as wanted already.
CREATE OR REPLACE FUNCTION commit_likes(
    likers int8[], targets int8[], wants int8[], names text[], sinces int8[] DEFAULT NULL)
RETURNS TABLE (ordinal int8, outcome int4, version int8) LANGUAGE plpgsql AS $$
DECLARE
    now_us int8 := (date_part('epoch', clock_timestamp()) * 1000000)::int8;
    refusals int4[];
    has_new_users bool;
    has_uncounted_users bool;
    reports bool := sinces IS NULL AND (is_heard(:ACT_LIKE_CREATED) OR is_heard(:ACT_LIKE_DELETED));
BEGIN
    PERFORM require_users(likers), pg_advisory_xact_lock_shared(likes_lock());
    SELECT array_agg(CASE WHEN is_erased(state) THEN :WRITE_ERASED
                          WHEN users.name <> q.name THEN :WRITE_COLLISION END),
           bool_or(number IS NULL), count(uncounted_through) > 0
    INTO refusals, has_new_users, has_uncounted_users
    FROM unnest(likers, names) AS q(liker, name)
    LEFT JOIN LATERAL (SELECT number, name, state, uncounted_through FROM users
                       WHERE (shard, number) = (shard_of(liker), liker) OFFSET 0) AS users ON true;
    IF has_new_users OR needs_clock(:ACT_LIKE_CREATED) OR needs_clock(:ACT_LIKE_DELETED) THEN
        PERFORM take_ids(1);
        INSERT INTO users (shard, number, name)
        SELECT shard_of(liker), liker, name FROM unnest(likers, names) AS q(liker, name)
        WHERE has_new_users ON CONFLICT DO NOTHING;
    END IF;

    -- The end of a like that never began is stored as 0, so a sign is what the count gains.
    RETURN QUERY
    WITH asked AS MATERIALIZED (
        SELECT * FROM unnest(likers, targets, wants, sinces, refusals) WITH ORDINALITY
            AS q(liker, post, wanted, since, refusal, n)
    ), written AS (
        INSERT INTO likes (shard, liker, post, since)
        SELECT DISTINCT ON (1, 2, 3) shard_of(liker), liker, post, wanted * coalesce(since, now_us + n)
        FROM asked WHERE refusal IS NULL ORDER BY 1, 2, 3, n DESC
        ON CONFLICT (shard, liker, post) DO UPDATE
        SET since = CASE WHEN excluded.since > 0 THEN greatest(excluded.since, 1 - likes.since)
                         ELSE -greatest(now_us, likes.since + 1) END
        WHERE sinces IS NULL AND (likes.since > 0) <> (excluded.since > 0)
        RETURNING shard, liker, post, since
    ), counted AS (
        INSERT INTO counts (shard, post, likes)
        SELECT shard, post, sum(CASE WHEN since > 0 THEN 1 ELSE -1 END) FROM written
        WHERE since <> 0 AND (NOT has_uncounted_users OR is_counted(liker, post))
        GROUP BY 1, 2 ORDER BY 1, 2
        ON CONFLICT (shard, post) DO UPDATE SET likes = counts.likes + excluded.likes
    ), noted AS (
        INSERT INTO pending_changes (posts, reader_changes)
        SELECT array_agg(post), string_agg(reader_change(liker, post, since), '') FROM written
        WHERE since <> 0
        HAVING CASE WHEN count(*) = 0 OR NOT reports THEN count(*) > 0 ELSE report_acts(
            array_agg(new_act(shard, CASE WHEN since > 0 THEN :ACT_LIKE_CREATED ELSE :ACT_LIKE_DELETED END,
                              liker, post => post, since => CASE WHEN since > 0 THEN since END))
            FILTER (WHERE reports)) END
    )
    -- Grouping pairs each call with its row, where a join would compare all with all.
    SELECT n, coalesce(refusal, CASE WHEN sinces IS NULL OR (stored > 0 AND is_first)
                                     THEN :WRITE_COMMITTED ELSE :WRITE_NEEDLESS END), stored
    FROM (
        SELECT n, refusal, max(since) OVER same AS stored, n = min(n) OVER same AS is_first
        FROM (SELECT liker, post, n, refusal, NULL FROM asked
              UNION ALL SELECT liker, post, NULL, NULL, since FROM written
        ) AS both_kinds(liker, post, n, refusal, since)
        WINDOW same AS (PARTITION BY liker, post)
    ) AS paired
    WHERE n IS NOT NULL;
END $$;

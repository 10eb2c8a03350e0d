-- Keeps hidden posts and suspended users out of counts.
--
-- All that a user adds to counts is on their own shard, but it may be too much for one commit. So
-- their row has a boundary, `uncounted_through`. A like, a post or a relation is left out if its key
-- (the liked post, the post's id, the other user) is at or below that boundary, and every write
-- heeds it. A suspension moves it up in steps, and its lifting moves it down again.

-- name: routines_recounts

CREATE OR REPLACE FUNCTION is_counted(whose int8, key int8) RETURNS bool LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT key <= uncounted_through FROM users
            WHERE shard = shard_of(whose) AND number = whose) IS NOT TRUE;
END $$;

-- Likes do not take the clock, and share this lock instead. It comes before the clock.
CREATE OR REPLACE FUNCTION likes_lock() RETURNS int8 LANGUAGE sql IMMUTABLE AS $$
    SELECT hashtext('feedd.likes')::int8
$$;

CREATE OR REPLACE FUNCTION hold_back_likes() RETURNS void LANGUAGE sql AS $$
    SELECT pg_advisory_xact_lock_shared(fence());
    SELECT pg_advisory_xact_lock(likes_lock());
$$;

-- Takes changes in the owners' follows and followers, and keeps those that are not to be counted.
CREATE OR REPLACE FUNCTION discount_follows(
    owners int8[], others int8[], more_following int8[], more_followed int8[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO uncounted_follows AS stored (shard, other, followers, following)
    SELECT shard_of(owner), other, sum(following), sum(followed)
    FROM unnest(owners, others, more_following, more_followed) AS q(owner, other, following, followed)
    WHERE (following, followed) <> (0, 0) AND NOT is_counted(owner, other)
    GROUP BY 1, 2
    ON CONFLICT (shard, other) DO UPDATE
    SET followers = stored.followers + excluded.followers,
        following = stored.following + excluded.following;
END $$;

-- Where the boundary goes next: past at most 250 rows of each kind.
CREATE OR REPLACE FUNCTION next_boundary(whose int8, boundary int8, rising bool) RETURNS int8
LANGUAGE plpgsql STABLE AS $$
DECLARE
    home int2 := shard_of(whose);
BEGIN
    IF rising THEN
        RETURN least(
            (SELECT post FROM likes WHERE (shard, liker) = (home, whose) AND post > boundary
             ORDER BY post OFFSET 250 LIMIT 1),
            (SELECT id FROM author_posts WHERE (shard, author) = (home, whose) AND id > boundary
             ORDER BY id OFFSET 250 LIMIT 1),
            (SELECT target FROM entries WHERE (shard, owner) = (home, whose) AND target > boundary
               AND since + 0 > 0 AND collection + 0 >= :COLLECTION_BOOKMARKS ORDER BY target OFFSET 250 LIMIT 1),
            (SELECT other FROM relations WHERE (shard, owner) = (home, whose) AND other > boundary
             ORDER BY other OFFSET 250 LIMIT 1));
    END IF;
    RETURN greatest(
        (SELECT post FROM likes WHERE (shard, liker) = (home, whose) AND post <= boundary
         ORDER BY post DESC OFFSET 250 LIMIT 1),
        (SELECT id FROM author_posts WHERE (shard, author) = (home, whose) AND id <= boundary
         ORDER BY id DESC OFFSET 250 LIMIT 1),
        (SELECT target FROM entries WHERE (shard, owner) = (home, whose) AND target <= boundary
           AND since + 0 > 0 AND collection + 0 >= :COLLECTION_BOOKMARKS ORDER BY target DESC OFFSET 250 LIMIT 1),
        (SELECT other FROM relations WHERE (shard, owner) = (home, whose) AND other <= boundary
         ORDER BY other DESC OFFSET 250 LIMIT 1));
END $$;

-- Adds what a user has with keys in a range to the counts, with a step of 1, or takes it off, with
-- -1. The range lies above their boundary.
CREATE OR REPLACE FUNCTION count_range(whose int8, low int8, high int8, step int8) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM add_to_counts(array_agg(liker), array_agg(post), array_agg(step), NULL, NULL) FROM likes
    WHERE (shard, liker) = (shard_of(whose), whose) AND post > low AND post <= high AND since > 0;
    PERFORM count_entries(array_agg(stored), step) FROM entries AS stored
    WHERE (shard, owner) = (shard_of(whose), whose) AND target > low AND target <= high
      AND since + 0 > 0 AND collection + 0 >= :COLLECTION_BOOKMARKS;
    PERFORM count_links(array_agg(stored), step), queue_originals(array_agg(shard), array_agg(id))
    FROM author_posts AS stored
    WHERE (shard, author) = (shard_of(whose), whose) AND id > low AND id <= high;
END $$;

-- The same for follows, where the range lies below the boundary.
CREATE OR REPLACE FUNCTION discount_range(whose int8, low int8, high int8, step int8) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM discount_follows(array_agg(owner), array_agg(other), array_agg(step * flip(0, following)),
                             array_agg(step * flip(0, followed)))
    FROM relations WHERE (shard, owner) = (shard_of(whose), whose) AND other > low AND other <= high;
END $$;

-- One step. The caller holds back likes, and has the clock. An erasure needs no more steps.
CREATE OR REPLACE FUNCTION recount_user(whose int8) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    lowest CONSTANT int8 := 1::int8 << 63;
    account users;
    rising bool;
    boundary int8;
    reached int8;
BEGIN
    SELECT * INTO account FROM users WHERE shard = shard_of(whose) AND number = whose;
    rising := account.state = :USER_SUSPENDED;
    boundary := coalesce(account.uncounted_through, lowest);
    IF NOT is_erased(account.state) THEN
        reached := next_boundary(whose, boundary, rising);
        IF rising THEN
            PERFORM count_range(whose, boundary, coalesce(reached, ~lowest), -1);
            UPDATE users SET uncounted_through = coalesce(reached, ~lowest)
            WHERE shard = account.shard AND number = whose;
            PERFORM discount_range(whose, boundary, coalesce(reached, ~lowest), 1);
        ELSE
            PERFORM discount_range(whose, coalesce(reached, lowest), boundary, -1);
            UPDATE users SET uncounted_through = reached WHERE shard = account.shard AND number = whose;
            PERFORM count_range(whose, coalesce(reached, lowest), boundary, 1);
        END IF;
    END IF;
    IF reached IS NULL THEN
        DELETE FROM pending_recounts WHERE shard = account.shard AND number = whose;
    END IF;
END $$;

-- Takes the recount that has waited longest one step on. False if there is none.
CREATE OR REPLACE FUNCTION advance_recounts() RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    whose int8 := (SELECT number FROM pending_recounts WHERE shard NOT IN (TABLE foreign_shards)
                   ORDER BY since LIMIT 1);
BEGIN
    IF whose IS NOT NULL THEN
        PERFORM hold_back_likes(), take_ids(1), require_users(ARRAY[whose]);
        PERFORM recount_user(whose);
    END IF;
    RETURN whose IS NOT NULL;
END $$;

-- A post is hidden on the server of its body. This copies that to the author index, unless the copy
-- there is later.
CREATE OR REPLACE FUNCTION copy_hidings(authors int8[], ids int8[], hidings int8[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    was author_posts;
    becomes author_posts;
    before author_posts[];
    after author_posts[];
BEGIN
    PERFORM take_ids(1), require_users(authors);
    FOR n IN 1 .. cardinality(authors) LOOP
        SELECT * INTO was FROM author_posts
        WHERE shard = shard_of(authors[n]) AND author = authors[n] AND id = ids[n]
          AND abs(hidings[n]) > abs(coalesce(hiding, 0));
        CONTINUE WHEN NOT FOUND;
        UPDATE author_posts SET hiding = hidings[n]
        WHERE (shard, author, id) = (was.shard, was.author, was.id) RETURNING * INTO becomes;
        UPDATE users SET hidden_posts = hidden_posts + omission(becomes) - omission(was)
        WHERE shard = was.shard AND number = was.author;
        PERFORM report_act(new_act(was.shard, CASE WHEN hidings[n] > 0 THEN :ACT_POST_HIDDEN ELSE :ACT_POST_SHOWN END,
                                   was.author, post => was.id, original => CASE WHEN was.plain THEN was.repost_of END));
        before := before || was;
        after := after || becomes;
    END LOOP;
    PERFORM count_links(before, -1), count_links(after, 1);
END $$;

-- Has the relay make that copy, for posts that were hidden before it was kept.
CREATE OR REPLACE FUNCTION queue_hidings(authors int8[], ids int8[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(ids));
BEGIN
    INSERT INTO outbox (id, kind, actor, subject, due_at)
    SELECT nth_id(first_id, n), :OUTBOX_HIDING, author, id, now()
    FROM unnest(authors, ids) WITH ORDINALITY AS q(author, id, n);
END $$;

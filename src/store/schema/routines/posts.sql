-- The commit points of posts, on their authors' server.
-- Each takes a batch as parallel arrays, and answers by ordinal in them.

-- name: routines_posts

-- What an earlier request has already decided for this one, or no outcome if it is new.
-- `batch_ids` are the posts that this commit has made so far, which are live although they are not
-- in the index yet. Without `new_id`, no key is taken.
CREATE OR REPLACE FUNCTION find_earlier_post(
    by_author int8, app_key text, retry_key text, content_fingerprint int8, new_id int8,
    same_repost int8, batch_ids int8[], OUT outcome int4, OUT id int8)
LANGUAGE plpgsql AS $$
BEGIN
    IF retry_key IS NOT NULL THEN
        SELECT CASE WHEN fingerprint <> content_fingerprint THEN :COMMIT_RETRY_DIFFERS
                    WHEN created THEN :COMMIT_REPEATED ELSE :COMMIT_KEY_KNOWN END, post
        INTO outcome, id FROM idempotency
        WHERE shard = shard_of(by_author) AND author = by_author AND key = retry_key;
        IF FOUND THEN
            RETURN;
        END IF;
    END IF;

    IF app_key IS NOT NULL THEN
        SELECT CASE WHEN live.id IS NOT NULL OR known.post = ANY (batch_ids)
                    THEN :COMMIT_KEY_KNOWN ELSE :COMMIT_KEY_DELETED END, known.post
        INTO outcome, id FROM post_keys AS known
        LEFT JOIN author_posts AS live
            ON (live.shard, live.author, live.id) = (known.shard, known.author, known.post)
        WHERE known.shard = shard_of(by_author) AND known.author = by_author AND key = app_key;
        IF NOT FOUND AND new_id IS NOT NULL THEN
            INSERT INTO post_keys (shard, author, key, post)
            VALUES (shard_of(by_author), by_author, app_key, new_id);
        END IF;
    END IF;

    IF same_repost IS NOT NULL THEN
        outcome := :COMMIT_KEY_KNOWN;
        id := same_repost;
    END IF;

    IF retry_key IS NOT NULL AND outcome IS DISTINCT FROM :COMMIT_KEY_DELETED
       AND coalesce(id, new_id) IS NOT NULL THEN
        INSERT INTO idempotency (shard, author, key, fingerprint, post, created)
        VALUES (shard_of(by_author), by_author, retry_key, content_fingerprint,
                coalesce(id, new_id), outcome IS NULL);
    END IF;
END $$;

-- The commit point of a post. Push or pull is decided here, once. A request that may not create a
-- post can still turn out to repeat an earlier one.
CREATE OR REPLACE FUNCTION commit_posts(
    authors int8[], thresholds int8[], fingerprints int8[], reply_tos int8[], repost_ofs int8[],
    may_creates int8[], times int8[], names text[], retry_keys text[], keys text[], texts text[], datas text[],
    request_ids text[], all_traits text[])
RETURNS TABLE (ordinal int8, outcome int4, post_id int8, audience int8, is_pulled bool)
LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(authors), times[cardinality(times)]);
    may_repeat bool;
    is_plain bool;
    earlier record;
    new_ids int8[]; -- by ordinal; NULL where the request makes no post
    audiences int8[]; -- NULL for an unlisted post
    linked author_posts[];
BEGIN
    PERFORM require_local(authors);
    -- Each expression of PL/pgSQL is prepared anew in every transaction, so the query does the most.
    FOR ordinal, outcome, post_id, audience, is_pulled, may_repeat, is_plain IN
        SELECT n, coalesce(refusal, CASE WHEN may_create <> 0 THEN :COMMIT_CREATED ELSE :COMMIT_WITHHELD END),
               CASE WHEN may_create <> 0 THEN nth_id(first_id, n) END,
               CASE WHEN listed THEN coalesce(followers, 0) END, listed AND coalesce(followers, 0) >= threshold,
               refusal IS NULL AND (plain OR num_nonnulls(retry_key, key) > 0), plain
        FROM unnest(authors, thresholds, may_creates, repost_ofs, names, retry_keys, keys, texts, datas,
                    all_traits)
            WITH ORDINALITY AS q(author, threshold, may_create, repost_of, name, retry_key, key, text, data,
                                 traits, n)
        CROSS JOIN LATERAL (SELECT NOT is_unlisted(traits::jsonb)) AS delivery(listed)
        LEFT JOIN users ON shard = shard_of(author) AND number = author,
        LATERAL (SELECT CASE WHEN is_erased(state) THEN :COMMIT_ERASED
                             WHEN users.name <> q.name THEN :COMMIT_COLLISION END,
                        may_create <> 0 AND repost_of > 0 AND num_nonnulls(key, q.text, q.data) = 0
        ) AS judged(refusal, plain)
        ORDER BY n
    LOOP
        IF may_repeat THEN
            earlier := find_earlier_post(
                authors[ordinal], keys[ordinal], retry_keys[ordinal], fingerprints[ordinal], post_id,
                CASE WHEN is_plain THEN coalesce(
                    find_repost(authors[ordinal], repost_ofs[ordinal]),
                    (SELECT min(id) FROM unnest(new_ids, authors, repost_ofs, texts, datas)
                         AS batch(id, author, repost_of, text, data)
                     WHERE (author, repost_of) = (authors[ordinal], repost_ofs[ordinal])
                       AND num_nonnulls(text, data) = 0)) END,
                new_ids);
            IF earlier.outcome IS NOT NULL THEN
                outcome := earlier.outcome;
                post_id := earlier.id;
            END IF;
        END IF;
        new_ids[ordinal] := CASE WHEN outcome = :COMMIT_CREATED THEN post_id END;
        audiences[ordinal] := audience;
        RETURN NEXT;
    END LOOP;

    WITH fresh AS (
        SELECT id, author, name, key, text, data, traits, request_id, followers IS NULL AS unlisted,
               traits::jsonb -> 'audience' IS NOT NULL AS limited, is_unreleased(traits::jsonb) AS held,
               coalesce(followers >= threshold, false) AS pulled,
               coalesce(followers > 0 AND followers < threshold, false) AS push,
               text IS NULL AND data IS NULL AS plain,
               nullif(reply_to, 0) AS reply_to, nullif(repost_of, 0) AS repost_of
        FROM unnest(new_ids, authors, audiences, thresholds, names, keys, texts, datas, all_traits, reply_tos,
                    repost_ofs, request_ids)
            AS q(id, author, followers, threshold, name, key, text, data, traits, reply_to, repost_of,
                 request_id)
        WHERE id IS NOT NULL
    ), indexed AS (
        INSERT INTO author_posts AS stored
            (shard, author, id, pulled, plain, reply_to, repost_of, unlisted, limited, expires_ms, hiding)
        SELECT shard_of(author), author, id, pulled, plain, reply_to, repost_of, unlisted, limited,
               (traits::jsonb -> 'expires_ms')::int8, nullif(held::int4, 0)
        FROM fresh
        RETURNING CASE WHEN num_nonnulls(reply_to, repost_of) > 0 THEN stored END AS link
    ), logged AS (
        INSERT INTO changes (position, kind, post, author, sources)
        SELECT id, CASE WHEN unlisted THEN :CHANGE_UNLISTED WHEN pulled THEN :CHANGE_PULLED
                        ELSE :CHANGE_PUSHED END, id, author,
               CASE WHEN NOT plain AND num_nonnulls(traits, repost_of) > 0
                    THEN logged_sources(true, id, traits::jsonb, repost_of) END
        FROM fresh
    ), counted AS (
        INSERT INTO users (shard, number, name, posts, hidden_posts)
        SELECT shard_of(author), author, min(name), count(*), sum((unlisted OR limited OR held)::int4)
        FROM fresh GROUP BY author
        ON CONFLICT (shard, number) DO UPDATE
        SET posts = users.posts + excluded.posts, hidden_posts = users.hidden_posts + excluded.hidden_posts,
            name = excluded.name
    ), queued AS (
        INSERT INTO outbox (id, kind, actor, actor_name, push, key, text, data, traits, reply_to, repost_of,
                            request_id)
        SELECT id, :OUTBOX_POST, author, name, push, key, text, data, traits, reply_to, repost_of, request_id
        FROM fresh
    )
    SELECT array_agg(link) INTO linked FROM indexed WHERE (link).id IS NOT NULL;
    IF linked IS NOT NULL THEN
        PERFORM count_links(linked, 1);
    END IF;
    IF num_nonnulls(VARIADIC all_traits) > 0 THEN
        PERFORM index_sources(authors, new_ids, all_traits::jsonb[]);
    END IF;
END $$;

-- The commit point of a deletion, by id or by key. An unknown key is recorded as deleted.
CREATE OR REPLACE FUNCTION commit_deletions(authors int8[], ids int8[], keys text[])
RETURNS TABLE (ordinal int8, outbox_id int8, post_id int8, was_repost bool) LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(authors));
    by_author int8;
    gone author_posts;
    linked author_posts[];
BEGIN
    PERFORM require_users(authors);
    FOR n IN 1 .. cardinality(authors) LOOP
        ordinal := n;
        outbox_id := nth_id(first_id, n);
        by_author := authors[n];
        post_id := ids[n];
        IF keys[n] IS NOT NULL THEN
            CONTINUE WHEN is_erased((SELECT state FROM users
                                     WHERE shard = shard_of(by_author) AND number = by_author));
            INSERT INTO post_keys (shard, author, key, post)
            VALUES (shard_of(by_author), by_author, keys[n], 0) ON CONFLICT DO NOTHING;
            SELECT post INTO post_id FROM post_keys
            WHERE shard = shard_of(by_author) AND author = by_author AND key = keys[n];
            CONTINUE WHEN post_id = 0;
        END IF;

        DELETE FROM author_posts
        WHERE shard = shard_of(by_author) AND author = by_author AND id = post_id
        RETURNING * INTO gone;
        IF FOUND THEN
            UPDATE users SET posts = posts - 1, hidden_posts = hidden_posts - omission(gone)
            WHERE shard = shard_of(by_author) AND number = by_author;
            DELETE FROM source_posts WHERE (shard, id) = (gone.shard, gone.id);
            PERFORM end_entry(by_author, :COLLECTION_PINS, post_id);
        END IF;
        was_repost := gone.plain;
        IF num_nonnulls(gone.reply_to, gone.repost_of) > 0 THEN
            linked := linked || gone;
        END IF;
        INSERT INTO outbox (id, kind, actor, subject)
        VALUES (outbox_id, :OUTBOX_DELETION, by_author, post_id);
        RETURN NEXT;
    END LOOP;
    IF linked IS NOT NULL THEN
        PERFORM count_links(linked, -1);
    END IF;
END $$;

-- The commit point of taking a reply out of its thread.
CREATE OR REPLACE FUNCTION commit_detachments(authors int8[], ids int8[])
RETURNS TABLE (ordinal int8, outbox_id int8) LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(authors));
    was author_posts;
BEGIN
    PERFORM require_local(authors);
    FOR n IN 1 .. cardinality(authors) LOOP
        ordinal := n;
        outbox_id := nth_id(first_id, n);
        SELECT * INTO was FROM author_posts WHERE (shard, author, id) = (shard_of(authors[n]), authors[n], ids[n]);
        IF was.reply_to IS NOT NULL THEN
            UPDATE author_posts SET reply_to = NULL WHERE (shard, author, id) = (was.shard, was.author, was.id);
            was.repost_of := NULL;
            PERFORM count_links(ARRAY[was], -1);
        END IF;
        INSERT INTO outbox (id, kind, actor, subject) VALUES (outbox_id, :OUTBOX_DETACHMENT, authors[n], ids[n]);
        RETURN NEXT;
    END LOOP;
END $$;

-- A user's newest plain repost of a post.
CREATE OR REPLACE FUNCTION find_repost(by_author int8, original int8) RETURNS int8
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT max(id) FROM author_posts
            WHERE shard = shard_of(by_author) AND author = by_author AND repost_of = original AND plain);
END $$;

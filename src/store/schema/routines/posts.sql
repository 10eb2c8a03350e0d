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

CREATE OR REPLACE FUNCTION post_refusal(state int2, stored_name text, given_name text) RETURNS int4
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN is_erased(state) THEN :COMMIT_ERASED WHEN stored_name <> given_name THEN :COMMIT_COLLISION END
$$;

-- Mints ids until it has enough whose bodies belong on this server, so that a post needs one commit.
CREATE OR REPLACE FUNCTION take_post_ids(authors int8[], told_ms int8, OUT ids int8[], OUT shards int8[])
LANGUAGE plpgsql AS $$
DECLARE
    run int8 := 2 * cardinality(authors) + 16;
    id int8 := take_ids(run, told_ms) - :ID_NODES;
    last_id int8 := id + run * :ID_NODES;
    owned int2[] := ARRAY(TABLE local_shards);
    home int2;
BEGIN
    FOR n IN 1 .. cardinality(authors) LOOP
        IF shard_of(authors[n]) <> ALL (owned) THEN
            PERFORM require_local(authors); -- which says so
        END IF;
        LOOP
            id := id + :ID_NODES;
            IF id > last_id THEN
                run := 2 * run;
                id := take_ids(run);
                last_id := nth_id(id, run);
            END IF;
            home := shard_of_post(id);
            EXIT WHEN home = ANY (owned);
        END LOOP;
        ids[n] := id;
        shards[n] := home;
    END LOOP;
END $$;

-- The commit point of a post. Push or pull is decided here, once. A request that may not create a
-- post can still turn out to repeat an earlier one.
CREATE OR REPLACE FUNCTION commit_posts(
    authors int8[], thresholds int8[], fingerprints int8[], reply_tos int8[], repost_ofs int8[],
    may_creates int8[], times int8[], names text[], retry_keys text[], keys text[], texts text[], datas text[],
    request_ids text[], all_traits text[], links text[])
RETURNS TABLE (ordinal int8, outcome int4, post_id int8, audience int8, is_pulled bool)
LANGUAGE plpgsql AS $$
DECLARE
    minted record := take_post_ids(authors, times[cardinality(times)]);
    ids int8[] := minted.ids;
    is_plain bool;
    earlier record;
    outcomes int4[]; -- these are by ordinal
    earlier_ids int8[];
    new_ids int8[]; -- NULL where the request makes no post
    audiences int8[];
    linked author_posts[];
BEGIN
    IF 0 < ANY (repost_ofs) OR num_nonnulls(VARIADIC retry_keys || keys) > 0 THEN
        FOR n IN 1 .. cardinality(authors) LOOP
            is_plain := may_creates[n] <> 0 AND repost_ofs[n] > 0 AND num_nonnulls(keys[n], texts[n], datas[n]) = 0;
            CONTINUE WHEN NOT is_plain AND num_nonnulls(retry_keys[n], keys[n]) = 0;
            PERFORM FROM users WHERE (shard, number) = (shard_of(authors[n]), authors[n])
                                 AND post_refusal(state, name, names[n]) IS NOT NULL;
            CONTINUE WHEN FOUND;
            post_id := CASE WHEN may_creates[n] <> 0 THEN ids[n] END;
            earlier := find_earlier_post(
                authors[n], keys[n], retry_keys[n], fingerprints[n], post_id,
                CASE WHEN is_plain THEN find_repost_in_batch(n, authors, repost_ofs, texts, datas, new_ids) END,
                new_ids);
            outcomes[n] := earlier.outcome;
            earlier_ids[n] := earlier.id;
            new_ids[n] := CASE WHEN earlier.outcome IS NULL THEN post_id END;
        END LOOP;
    END IF;

    -- Most batches hold one post, and cost what it takes to start their statements. So one does the most.
    WITH judged AS MATERIALIZED (
        SELECT n, author, ids[n] AS id,
               coalesce(post_refusal(state, name, names[n]), outcomes[n],
                        CASE WHEN may_creates[n] <> 0 THEN :COMMIT_CREATED ELSE :COMMIT_WITHHELD END) AS verdict,
               CASE WHEN NOT is_unlisted(traits) THEN coalesce(followers, 0) END AS followers, traits
        FROM (SELECT n, authors[n] AS author, all_traits[n]::jsonb AS traits
              FROM generate_series(1, cardinality(authors)) AS n OFFSET 0) AS q
        LEFT JOIN users ON shard = shard_of(author) AND number = author
    ), fresh AS (
        SELECT n, id, author, traits, followers, followers IS NULL AS unlisted,
               traits -> 'audience' IS NOT NULL AS limited, is_unreleased(traits) AS held,
               coalesce(followers >= thresholds[n], false) AS pulled, texts[n] IS NULL AND datas[n] IS NULL AS plain,
               nullif(reply_tos[n], 0) AS reply_to, nullif(repost_ofs[n], 0) AS repost_of
        FROM judged WHERE verdict = :COMMIT_CREATED
    ), indexed AS (
        INSERT INTO author_posts AS stored
            (shard, author, id, pulled, plain, reply_to, repost_of, unlisted, limited, expires_ms, hiding)
        SELECT shard_of(author), author, id, pulled, plain, reply_to, repost_of, unlisted, limited,
               (traits -> 'expires_ms')::int8, nullif(held::int4, 0)
        FROM fresh
        RETURNING CASE WHEN num_nonnulls(reply_to, repost_of) > 0 THEN stored END AS link
    ), logged AS (
        INSERT INTO changes (position, kind, post, author, sources)
        SELECT max(id), :CHANGE_SEVERAL, 0, 0,
               string_agg(CASE WHEN unlisted THEN int8send(:CHANGE_UNLISTED) WHEN pulled THEN int8send(:CHANGE_PULLED)
                               ELSE int8send(:CHANGE_PUSHED) END || int8send(author) || int8send(id)
                          || CASE WHEN NOT plain AND num_nonnulls(traits, repost_of) > 0
                                  THEN coalesce(logged_sources(true, id, traits, repost_of), '') ELSE '' END, '')
        FROM fresh HAVING max(id) IS NOT NULL
    ), counted AS (
        INSERT INTO users (shard, number, name, posts, hidden_posts)
        SELECT shard_of(author), author, min(names[n]), count(*), sum((unlisted OR limited OR held)::int4)
        FROM fresh GROUP BY author
        ON CONFLICT (shard, number) DO UPDATE
        SET posts = users.posts + excluded.posts, hidden_posts = users.hidden_posts + excluded.hidden_posts,
            name = excluded.name
    ), queued AS (
        INSERT INTO outbox (id, kind, actor, push, request_id)
        SELECT id, :OUTBOX_POST, author, coalesce(followers > 0 AND NOT pulled, false), request_ids[n] FROM fresh
    )
    SELECT array_agg(verdict), array_agg(CASE WHEN verdict = :COMMIT_CREATED THEN id END), array_agg(followers),
           ARRAY(SELECT link FROM indexed WHERE (link).id IS NOT NULL)
    INTO outcomes, new_ids, audiences, linked FROM judged;

    PERFORM write_bodies(minted.shards, new_ids, authors, reply_tos, repost_ofs, names, keys, texts, datas, links,
                         all_traits);
    IF cardinality(linked) > 0 THEN
        PERFORM count_links(linked, 1);
    END IF;
    IF num_nonnulls(VARIADIC all_traits) > 0 THEN
        PERFORM index_sources(authors, new_ids, all_traits::jsonb[]);
    END IF;
    RETURN QUERY
    SELECT n::int8, outcomes[n], coalesce(new_ids[n], earlier_ids[n]), audiences[n],
           coalesce(audiences[n] >= thresholds[n], false)
    FROM generate_series(1, cardinality(authors)) AS n;
END $$;

-- The commit point of a deletion, by id or by key. An unknown key is recorded as deleted.
CREATE OR REPLACE FUNCTION commit_deletions(authors int8[], ids int8[], keys text[])
RETURNS TABLE (ordinal int8, outbox_id int8, post_id int8, was_repost bool) LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(authors));
    by_author int8;
    gone author_posts;
    all_gone author_posts[];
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
            all_gone := all_gone || gone;
            DELETE FROM source_posts WHERE (shard, id) = (gone.shard, gone.id);
            PERFORM end_entry(by_author, :COLLECTION_PINS, post_id);
        END IF;
        was_repost := gone.plain;
        INSERT INTO outbox (id, kind, actor, subject)
        VALUES (outbox_id, :OUTBOX_DELETION, by_author, post_id);
        RETURN NEXT;
    END LOOP;

    -- Once for each author, or an erasure would fill their page with old versions of their row.
    UPDATE users SET posts = posts - fewer, hidden_posts = hidden_posts - omitted
    FROM (SELECT shard, author, count(*), sum(omission(entry)) FROM unnest(all_gone) AS entry GROUP BY 1, 2)
        AS lost(home, author, fewer, omitted)
    WHERE shard = ANY (ARRAY[home]) AND number = author;
    PERFORM count_links(array_agg(entry), -1) FROM unnest(all_gone) AS entry
    WHERE num_nonnulls(reply_to, repost_of) > 0 HAVING count(*) > 0;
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

-- The same for the nth request of a batch, whose earlier ones have made `new_ids`.
CREATE OR REPLACE FUNCTION find_repost_in_batch(
    n int4, authors int8[], repost_ofs int8[], texts text[], datas text[], new_ids int8[])
RETURNS int8 LANGUAGE plpgsql STABLE AS $$
BEGIN
    FOR m IN 1 .. n - 1 LOOP
        IF new_ids[m] IS NOT NULL AND (authors[m], repost_ofs[m]) = (authors[n], repost_ofs[n])
           AND num_nonnulls(texts[m], datas[m]) = 0 THEN
            RETURN coalesce(find_repost(authors[n], repost_ofs[n]), new_ids[m]);
        END IF;
    END LOOP;
    RETURN find_repost(authors[n], repost_ofs[n]);
END $$;

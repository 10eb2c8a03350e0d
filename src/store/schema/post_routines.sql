-- Routines that write posts. Each takes a batch as parallel arrays, and answers by place in them.

-- name: routines_posts

-- What an earlier request has already decided for this one, or no outcome if it is new. The
-- outcomes are those of enum commit_outcome. `batch_ids` are the posts that this commit has made so
-- far, which are live although they are not in the index yet.
CREATE OR REPLACE FUNCTION find_earlier_post(
    by_author int8, app_key text, retry_key text, content_fingerprint int8, new_id int8,
    batch_ids int8[], OUT outcome int4, OUT id int8)
LANGUAGE plpgsql AS $$
BEGIN
    IF retry_key IS NOT NULL THEN
        SELECT CASE WHEN fingerprint <> content_fingerprint THEN 5 WHEN created THEN 2 ELSE 3 END, post
        INTO outcome, id FROM idempotency
        WHERE shard = shard_of(by_author) AND author = by_author AND key = retry_key;
        IF FOUND THEN
            RETURN;
        END IF;
    END IF;

    IF app_key IS NOT NULL THEN
        SELECT CASE WHEN live.id IS NOT NULL OR known.post = ANY (batch_ids) THEN 3 ELSE 4 END,
               known.post
        INTO outcome, id FROM post_keys AS known
        LEFT JOIN author_posts AS live
            ON (live.shard, live.author, live.id) = (known.shard, known.author, known.post)
        WHERE known.shard = shard_of(by_author) AND known.author = by_author AND key = app_key;
        IF NOT FOUND THEN
            INSERT INTO post_keys (shard, author, key, post)
            VALUES (shard_of(by_author), by_author, app_key, new_id);
        END IF;
    END IF;

    IF retry_key IS NOT NULL AND outcome IS DISTINCT FROM 4 THEN
        INSERT INTO idempotency (shard, author, key, fingerprint, post, created)
        VALUES (shard_of(by_author), by_author, retry_key, content_fingerprint,
                coalesce(id, new_id), outcome IS NULL);
    END IF;
END $$;

-- The commit point of a post. Push or pull is decided here, once.
CREATE OR REPLACE FUNCTION commit_posts(
    authors int8[], thresholds int8[], fingerprints int8[], names text[], retry_keys text[],
    keys text[], texts text[], datas text[])
RETURNS TABLE (place int8, outcome int4, post_id int8, audience int8, is_pulled bool)
LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(authors));
    request record;
    new_ids int8[]; -- by place; NULL where the request makes no post
    pulls bool[];
    pushes bool[];
BEGIN
    PERFORM require_users(authors);
    FOR request IN
        SELECT q.*, users.name AS stored_name, users.followers
        FROM unnest(authors, names, retry_keys, keys) WITH ORDINALITY
            AS q(author, name, retry_key, key, n)
        LEFT JOIN users ON shard = shard_of(q.author) AND number = q.author
        ORDER BY n
    LOOP
        place := request.n;
        outcome := NULL;
        audience := coalesce(request.followers, 0);
        is_pulled := audience >= thresholds[place];
        IF request.stored_name <> request.name THEN
            outcome := 6;
        ELSIF request.retry_key IS NOT NULL OR request.key IS NOT NULL THEN
            SELECT * INTO outcome, post_id
            FROM find_earlier_post(request.author, request.key, request.retry_key,
                                   fingerprints[place], nth_id(first_id, place), new_ids);
        END IF;
        new_ids[place] := CASE WHEN outcome IS NULL THEN nth_id(first_id, place) END;
        pulls[place] := is_pulled;
        pushes[place] := audience > 0 AND NOT is_pulled;
        post_id := coalesce(new_ids[place], post_id);
        outcome := coalesce(outcome, 1);
        RETURN NEXT;
    END LOOP;

    WITH fresh AS (
        SELECT * FROM unnest(new_ids, authors, pulls, pushes, names, keys, texts, datas)
            AS q(id, author, pulled, push, name, key, text, data)
        WHERE id IS NOT NULL
    ), indexed AS (
        INSERT INTO author_posts (shard, author, id, pulled)
        SELECT shard_of(author), author, id, pulled FROM fresh
    ), logged AS (
        INSERT INTO changes (position, kind, post, author)
        SELECT id, 1, id, author FROM fresh WHERE pulled
    ), counted AS (
        INSERT INTO users (shard, number, name, posts)
        SELECT shard_of(author), author, min(name), count(*) FROM fresh GROUP BY author
        ON CONFLICT (shard, number) DO UPDATE SET posts = users.posts + excluded.posts
    )
    INSERT INTO outbox (id, kind, actor, actor_name, push, key, text, data)
    SELECT id, 1, author, name, push, key, text, data FROM fresh;
END $$;

-- The commit point of a deletion, by id or by key. An unknown key is recorded as deleted.
CREATE OR REPLACE FUNCTION commit_deletions(authors int8[], ids int8[], keys text[])
RETURNS TABLE (place int8, outbox_id int8, post_id int8) LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(authors));
    by_author int8;
BEGIN
    PERFORM require_users(authors);
    FOR n IN 1 .. cardinality(authors) LOOP
        place := n;
        outbox_id := nth_id(first_id, n);
        by_author := authors[n];
        post_id := ids[n];
        IF keys[n] IS NOT NULL THEN
            INSERT INTO post_keys (shard, author, key, post)
            VALUES (shard_of(by_author), by_author, keys[n], 0) ON CONFLICT DO NOTHING;
            SELECT post INTO post_id FROM post_keys
            WHERE shard = shard_of(by_author) AND author = by_author AND key = keys[n];
            CONTINUE WHEN post_id = 0;
        END IF;

        DELETE FROM author_posts
        WHERE shard = shard_of(by_author) AND author = by_author AND id = post_id;
        IF FOUND THEN
            UPDATE users SET posts = posts - 1 WHERE shard = shard_of(by_author) AND number = by_author;
        END IF;
        INSERT INTO outbox (id, kind, actor, subject) VALUES (outbox_id, 2, by_author, post_id);
        RETURN NEXT;
    END LOOP;
END $$;

-- A body never overwrites anything: the post may have been edited or deleted before a replay.
-- Rows are locked in order of id, here and in bury_bodies(), so that the two cannot deadlock.
CREATE OR REPLACE FUNCTION write_bodies(
    shards int8[], ids int8[], authors int8[], times int8[], names text[], keys text[],
    texts text[], datas text[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM require_shards(shards);
    INSERT INTO posts (shard, id, author, created_ms, author_name, key, text, data)
    SELECT * FROM unnest(shards, ids, authors, times, names, keys, texts, datas) ORDER BY 2
    ON CONFLICT DO NOTHING;
END $$;

-- A change to a body is logged in its own commit, so whoever reads the log reads the new body.
CREATE OR REPLACE FUNCTION bury_bodies(shards int8[], ids int8[], authors int8[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(ids));
BEGIN
    PERFORM require_shards(shards);
    WITH buried AS (
        INSERT INTO posts (shard, id, author)
        SELECT DISTINCT * FROM unnest(shards, ids, authors) ORDER BY 2
        ON CONFLICT (shard, id) DO UPDATE
        SET author_name = NULL, key = NULL, text = NULL, data = NULL, created_ms = NULL,
            edited_ms = NULL
        WHERE posts.author_name IS NOT NULL
        RETURNING id, author
    )
    INSERT INTO changes (position, kind, post, author)
    SELECT nth_id(first_id, row_number() OVER ()), 2, id, author FROM buried;
END $$;

-- An edit touches nothing but the body, so this one commit is all of it. One that changes nothing
-- leaves the time of editing alone, which makes it safe to repeat.
CREATE OR REPLACE FUNCTION edit_bodies(shards int8[], ids int8[], texts text[], datas text[])
RETURNS TABLE (place int8, body posts) LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(ids));
BEGIN
    PERFORM require_shards(shards);
    FOR n IN 1 .. cardinality(ids) LOOP
        place := n;
        UPDATE posts
        SET text = coalesce(texts[n], text), data = coalesce(datas[n], data), edited_ms = now_ms()
        WHERE shard = shards[n] AND id = ids[n] AND author_name IS NOT NULL
          AND (texts[n] <> coalesce(text, '') OR datas[n] <> coalesce(data, '{}'))
        RETURNING * INTO body;
        IF FOUND THEN
            INSERT INTO changes (position, kind, post, author)
            VALUES (nth_id(first_id, n), 2, body.id, body.author);
        ELSE
            SELECT * INTO body FROM posts WHERE shard = shards[n] AND id = ids[n];
        END IF;
        RETURN NEXT;
    END LOOP;
END $$;

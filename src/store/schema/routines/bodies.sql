-- Routines that write the bodies of posts, on the server of their ids.

-- name: routines_bodies

-- `links` are the members of a struct post_links.
CREATE OR REPLACE FUNCTION dependencies(repost_of int8, links int8[]) RETURNS int8[]
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN links IS NOT NULL THEN array_remove(links || coalesce(repost_of, 0), 0) END
$$;

-- A body never overwrites anything: the post may have been edited or deleted before a replay.
-- Rows are locked in order of id, here and in tombstone_bodies(), so that the two cannot deadlock.
CREATE OR REPLACE FUNCTION write_bodies(
    shards int8[], ids int8[], authors int8[], times int8[], reply_tos int8[], repost_ofs int8[],
    names text[], keys text[], texts text[], datas text[], links text[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM require_shards(shards);
    INSERT INTO posts (shard, id, author, created_ms, reply_to, repost_of, author_name, key, text, data,
                       parent_author, root_author, depends_on)
    SELECT shard, id, author, created_ms, nullif(reply_to, 0), nullif(repost_of, 0), name, key, text, data,
           nullif((link::int8[])[1], 0), nullif((link::int8[])[2], 0), dependencies(repost_of, link::int8[])
    FROM unnest(shards, ids, authors, times, reply_tos, repost_ofs, names, keys, texts, datas, links)
        AS q(shard, id, author, created_ms, reply_to, repost_of, name, key, text, data, link)
    ORDER BY id
    ON CONFLICT DO NOTHING;
END $$;

-- Stores what a reader has found out about a post's links. If a crash loses it, it is found again.
CREATE OR REPLACE FUNCTION store_links(
    shards int8[], ids int8[], reply_tos int8[], are_whole int8[], links text[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM require_shards(shards), commit_lazily();
    PERFORM FROM clock FOR UPDATE; -- as every other change to a body does
    FOR n IN 1 .. cardinality(ids) LOOP
        UPDATE posts
        SET reply_to = coalesce(nullif(reply_tos[n], 0), reply_to),
            parent_author = nullif((links[n]::int8[])[1], 0),
            root_author = nullif((links[n]::int8[])[2], 0),
            depends_on = CASE WHEN are_whole[n] > 0 AND author_name IS NOT NULL
                              THEN dependencies(repost_of, links[n]::int8[]) END
        WHERE shard = shards[n] AND id = ids[n] AND depends_on IS NULL;
    END LOOP;
END $$;

-- Its index allows only a bitmap scan.
CREATE OR REPLACE FUNCTION list_dependents(causes int8[], most int8) RETURNS bytea
LANGUAGE plpgsql STABLE SET enable_bitmapscan = on AS $$
BEGIN
    RETURN (SELECT string_agg(int8send(author) || int8send(id), '')
            FROM (SELECT author, id FROM posts WHERE depends_on && causes LIMIT most) AS dependents);
END $$;

-- A change to a body is logged in its own commit, so whoever reads the log reads the new body.
-- A tombstone keeps its place in its thread.
CREATE OR REPLACE FUNCTION tombstone_bodies(shards int8[], ids int8[], authors int8[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(ids));
BEGIN
    PERFORM require_shards(shards);
    WITH tombstoned AS (
        INSERT INTO posts (shard, id, author)
        SELECT DISTINCT * FROM unnest(shards, ids, authors) ORDER BY 2
        ON CONFLICT (shard, id) DO UPDATE
        SET author_name = NULL, key = NULL, text = NULL, data = NULL, created_ms = NULL,
            edited_ms = NULL, depends_on = NULL,
            repost_of = CASE WHEN posts.text IS NULL AND posts.data IS NULL THEN posts.repost_of END
        WHERE posts.author_name IS NOT NULL
        RETURNING id, author
    )
    INSERT INTO changes (position, kind, post, author)
    SELECT nth_id(first_id, row_number() OVER ()), :CHANGE_BODY, id, author FROM tombstoned;
    PERFORM queue_originals(shards, ids);
END $$;

-- An edit that changes nothing leaves the time of editing alone, which makes it safe to repeat.
-- Only a hiding or a showing needs an outbox row, which takes it to the counts.
CREATE OR REPLACE FUNCTION edit_bodies(
    shards int8[], ids int8[], hides int8[], texts text[], datas text[])
RETURNS TABLE (ordinal int8, outbox_id int8, body posts) LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(ids));
    hide bool;
    rewritten bool;
BEGIN
    PERFORM require_shards(shards);
    FOR n IN 1 .. cardinality(ids) LOOP
        ordinal := n;
        SELECT * INTO body FROM posts WHERE shard = shards[n] AND id = ids[n];
        hide := nullif(hides[n], :CHOICE_UNCHANGED) = :CHOICE_YES;
        outbox_id := CASE WHEN body.author_name IS NOT NULL AND hide <> body.hidden
                          THEN nth_id(first_id, n) END;
        rewritten := texts[n] <> coalesce(body.text, '') OR datas[n] <> coalesce(body.data, '{}');
        IF body.author_name IS NOT NULL AND (rewritten OR hide <> body.hidden) THEN
            UPDATE posts
            SET text = coalesce(texts[n], text), data = coalesce(datas[n], data),
                hidden = coalesce(hide, hidden),
                edited_ms = CASE WHEN rewritten THEN (SELECT trusted_ms(witnessed_ms) FROM clock)
                                 ELSE edited_ms END
            WHERE shard = shards[n] AND id = ids[n]
            RETURNING * INTO body;
            INSERT INTO changes (position, kind, post, author)
            VALUES (nth_id(first_id, n), :CHANGE_BODY, body.id, body.author);
        END IF;
        IF outbox_id IS NOT NULL THEN
            INSERT INTO outbox (id, kind, actor, subject)
            VALUES (outbox_id, CASE WHEN hide THEN :OUTBOX_HIDING ELSE :OUTBOX_SHOWING END, body.author,
                    body.id);
            PERFORM queue_originals(shards[n:n], ids[n:n]);
        END IF;
        RETURN NEXT;
    END LOOP;
END $$;

-- Routines that write the bodies of posts, on the server of their ids.

-- name: routines_bodies

-- A body never overwrites anything: the post may have been edited or deleted before a replay.
-- Rows are locked in order of id, here and in tombstone_bodies(), so that the two cannot deadlock.
CREATE OR REPLACE FUNCTION write_bodies(
    shards int8[], ids int8[], authors int8[], times int8[], reply_tos int8[], repost_ofs int8[],
    names text[], keys text[], texts text[], datas text[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM require_shards(shards);
    INSERT INTO posts (shard, id, author, created_ms, reply_to, repost_of, author_name, key, text, data)
    SELECT shard, id, author, created_ms, nullif(reply_to, 0), nullif(repost_of, 0), name, key, text, data
    FROM unnest(shards, ids, authors, times, reply_tos, repost_ofs, names, keys, texts, datas)
        AS q(shard, id, author, created_ms, reply_to, repost_of, name, key, text, data)
    ORDER BY id
    ON CONFLICT DO NOTHING;
END $$;

-- A change to a body is logged in its own commit, so whoever reads the log reads the new body.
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
            edited_ms = NULL, reply_to = NULL, repost_of = NULL
        WHERE posts.author_name IS NOT NULL
        RETURNING id, author
    )
    INSERT INTO changes (position, kind, post, author)
    SELECT nth_id(first_id, row_number() OVER ()), :CHANGE_BODY, id, author FROM tombstoned;
END $$;

-- An edit touches nothing but the body, so this one commit is all of it. One that changes nothing
-- leaves the time of editing alone, which makes it safe to repeat.
CREATE OR REPLACE FUNCTION edit_bodies(
    shards int8[], ids int8[], hides int8[], texts text[], datas text[])
RETURNS TABLE (ordinal int8, body posts) LANGUAGE plpgsql AS $$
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
        rewritten := texts[n] <> coalesce(body.text, '') OR datas[n] <> coalesce(body.data, '{}');
        IF body.author_name IS NOT NULL AND (rewritten OR hide <> body.hidden) THEN
            UPDATE posts
            SET text = coalesce(texts[n], text), data = coalesce(datas[n], data),
                hidden = coalesce(hide, hidden),
                edited_ms = CASE WHEN rewritten THEN now_ms() ELSE edited_ms END
            WHERE shard = shards[n] AND id = ids[n]
            RETURNING * INTO body;
            INSERT INTO changes (position, kind, post, author)
            VALUES (nth_id(first_id, n), :CHANGE_BODY, body.id, body.author);
        END IF;
        RETURN NEXT;
    END LOOP;
END $$;

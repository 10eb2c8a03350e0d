-- Routines for imports. They add only what was never set, so a rerun doubles nothing and undoes
-- nothing that a user has done. Rows are found by upserts and by subqueries that the planner cannot
-- reorder, which keeps each plan linear in its batch however small the tables were when it was made.

-- name: routines_import

-- Gives users a row, and raises a count once for each time that a user is listed for it. An
-- erased user who gains anything is erased again.
CREATE OR REPLACE FUNCTION import_users(
    numbers int8[], names text[],
    more_followers int8[] DEFAULT NULL, more_following int8[] DEFAULT NULL,
    more_posts int8[] DEFAULT NULL)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    refused text;
BEGIN
    INSERT INTO users (shard, number, name, followers, following, posts)
    SELECT shard_of(number), number, min(name), sum(followers), sum(following), sum(posts)
    FROM (
        SELECT number, name, 0, 0, 0 FROM unnest(numbers, names) AS given(number, name)
        UNION ALL SELECT unnest(more_followers), NULL, 1, 0, 0
        UNION ALL SELECT unnest(more_following), NULL, 0, 1, 0
        UNION ALL SELECT unnest(more_posts), NULL, 0, 0, 1
    ) AS part(number, name, followers, following, posts)
    GROUP BY number HAVING sum(followers + following + posts) > 0
    ON CONFLICT (shard, number) DO UPDATE
    SET followers = users.followers + excluded.followers,
        following = users.following + excluded.following, posts = users.posts + excluded.posts,
        state = CASE WHEN users.state = :USER_ERASED THEN :USER_ERASING ELSE users.state END;

    -- The tool has checked this already, but a user may have been stored since.
    SELECT given.name INTO refused FROM unnest(numbers, names) AS given(number, name)
    WHERE given.name <> (SELECT name FROM users
                         WHERE shard = shard_of(given.number) AND number = given.number);
    IF FOUND THEN
        RAISE 'the user id "%" has the same hash as another user''s', refused;
    END IF;
END $$;

-- Sets the flags that were never set, where 0 asks for none, and returns how many follows are
-- new. Holding the clock, it is the only writer, so a row that it did not find needs no upsert.
-- The batch is in key order, so where its range is empty, one probe stands for all.
CREATE OR REPLACE FUNCTION import_relations(
    numbers int8[], names text[], owners int8[], others int8[], followings int8[], followeds int8[])
RETURNS int8 LANGUAGE plpgsql AS $$
DECLARE
    followers int8[];
    followees int8[];
    last int4 := cardinality(owners);
    has_rows bool;
BEGIN
    PERFORM take_ids(1), require_users(numbers);
    has_rows := (SELECT (shard, owner, other) <= (shard_of(owners[last]), owners[last], others[last])
                 FROM relations
                 WHERE (shard, owner, other) >= (shard_of(owners[1]), owners[1], others[1])
                 ORDER BY shard, owner, other LIMIT 1);
    WITH fresh AS MATERIALIZED (
        SELECT owner, other, stored.shard IS NOT NULL AS has_row,
               CASE WHEN stored.following IS NULL THEN nullif(given.following, 0) END AS following,
               CASE WHEN stored.followed IS NULL THEN nullif(given.followed, 0) END AS followed
        FROM unnest(owners, others, followings, followeds)
            AS given(owner, other, following, followed)
        LEFT JOIN LATERAL (
            SELECT shard, following, followed FROM relations
            WHERE has_rows
              AND shard = shard_of(given.owner) AND owner = given.owner AND other = given.other
            OFFSET 0
        ) AS stored ON true
    ), inserted AS (
        INSERT INTO relations (shard, owner, other, following, followed)
        SELECT shard_of(owner), owner, other, following, followed FROM fresh WHERE NOT has_row
    ), updated AS (
        INSERT INTO relations (shard, owner, other, following, followed)
        SELECT shard_of(owner), owner, other, following, followed FROM fresh
        WHERE has_row AND num_nonnulls(following, followed) > 0
        ON CONFLICT (shard, owner, other) DO UPDATE
        SET following = coalesce(relations.following, excluded.following),
            followed = coalesce(relations.followed, excluded.followed)
    )
    SELECT array_agg(owner) FILTER (WHERE following > 0),
           array_agg(owner) FILTER (WHERE followed > 0)
    INTO followers, followees FROM fresh;
    PERFORM import_users(numbers, names, more_followers => followees, more_following => followers);
    RETURN coalesce(cardinality(followers), 0);
END $$;

-- What each key stands for.
CREATE OR REPLACE FUNCTION import_find_keys(
    ordinals int8[], authors int8[], names text[], keys text[])
RETURNS TABLE (ordinal int8, state int4, post_id int8) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM require_users(authors);
    RETURN QUERY
    WITH found AS MATERIALIZED (
        SELECT given.*,
               (SELECT post FROM post_keys
                WHERE shard = shard_of(given.author) AND author = given.author AND key = given.key)
        FROM unnest(ordinals, authors, names, keys) AS given(n, author, name, key)
    )
    SELECT n, CASE
        WHEN found.name <> stored.name THEN :IMPORT_COLLIDES
        WHEN is_erased(stored.state) THEN :IMPORT_DELETED
        WHEN post IS NULL THEN :IMPORT_UNKNOWN
        WHEN (SELECT true FROM author_posts
              WHERE shard = shard_of(found.author) AND author = found.author AND id = post)
            THEN :IMPORT_KNOWN
        ELSE :IMPORT_DELETED
    END, post
    FROM found
    LEFT JOIN LATERAL (
        SELECT users.name, users.state FROM users
        WHERE shard = shard_of(found.author) AND number = found.author OFFSET 0
    ) AS stored ON true;
END $$;

-- Gives each post an offset of its own in its millisecond, in the order given, and moves on to the
-- next millisecond when one is full. Rows are locked in rising order, so imports cannot deadlock.
CREATE OR REPLACE FUNCTION import_take_offsets(ordinals int8[], times int8[], ids_per_ms int8)
RETURNS TABLE (ordinal int8, at_ms int8, offset_in_ms int8) LANGUAGE plpgsql AS $$
DECLARE
    members int8[];
    total int8;
BEGIN
    FOR at_ms, members IN
        SELECT ms, array_agg(n ORDER BY n) FROM unnest(ordinals, times) AS given(n, ms)
        GROUP BY ms ORDER BY ms
    LOOP
        LOOP
            INSERT INTO import_offsets VALUES (at_ms, cardinality(members))
            ON CONFLICT (unix_ms) DO UPDATE SET taken = import_offsets.taken + excluded.taken
            RETURNING taken INTO total;
            EXIT WHEN total <= ids_per_ms;
            at_ms := at_ms + 1;
        END LOOP;
        offset_in_ms := total - cardinality(members);
        FOREACH ordinal IN ARRAY members LOOP
            RETURN NEXT;
            offset_in_ms := offset_in_ms + 1;
        END LOOP;
    END LOOP;
END $$;

-- The commit point of imported posts. A key that a live write took meanwhile keeps its own post.
CREATE OR REPLACE FUNCTION import_keys(
    ordinals int8[], authors int8[], names text[], keys text[], ids int8[])
RETURNS TABLE (ordinal int8, state int4, post_id int8) LANGUAGE plpgsql AS $$
DECLARE
    added int8[];
BEGIN
    PERFORM take_ids(1), require_users(authors);
    WITH keyed AS (
        INSERT INTO post_keys (shard, author, key, post)
        SELECT shard_of(author), author, key, id
        FROM unnest(authors, keys, ids) AS given(author, key, id) ORDER BY 1, 2, 4
        ON CONFLICT DO NOTHING
        RETURNING shard, author, post
    ), indexed AS (
        INSERT INTO author_posts (shard, author, id) TABLE keyed
    )
    SELECT ARRAY(SELECT author FROM keyed) INTO added;
    PERFORM import_users(authors, names, more_posts => added);
    RETURN QUERY SELECT * FROM import_find_keys(ordinals, authors, names, keys);
END $$;

-- Makes replies and reposts of imported posts that are neither yet.
CREATE OR REPLACE FUNCTION import_links(
    authors int8[], ids int8[], reply_tos int8[], repost_ofs int8[], plains int8[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    linked author_posts[];
BEGIN
    PERFORM take_ids(1), require_users(authors);
    WITH updated AS (
        UPDATE author_posts AS stored
        SET reply_to = nullif(given.reply_to, 0), repost_of = nullif(given.repost_of, 0),
            plain = given.plain > 0
        FROM unnest(authors, ids, reply_tos, repost_ofs, plains)
            AS given(author, id, reply_to, repost_of, plain)
        WHERE shard = ANY (ARRAY[shard_of(given.author)])
          AND (stored.author, stored.id) = (given.author, given.id)
          AND stored.reply_to IS NULL AND stored.repost_of IS NULL
        RETURNING stored
    )
    SELECT array_agg(stored) INTO linked FROM updated;
    PERFORM count_links(array_agg(author), array_agg(reply_to), array_agg(repost_of), 1)
    FROM unnest(linked);
END $$;

-- A body that is there gains at most its links. Only a restored post replaces its tombstone.
CREATE OR REPLACE FUNCTION import_bodies(
    shards int8[], ids int8[], authors int8[], times int8[], edits int8[], reply_tos int8[],
    repost_ofs int8[], flags int8[], names text[], keys text[], texts text[], datas text[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM require_shards(shards);
    IF 0 < ANY (reply_tos || repost_ofs || flags) THEN
        PERFORM take_ids(1);
        DELETE FROM posts USING unnest(shards, ids, flags) AS given(shard, id, flag)
        WHERE flag & :IMPORT_BODY_RESTORED > 0
          AND posts.shard = ANY (ARRAY[given.shard]) AND posts.id = given.id
          AND author_name IS NULL;
        UPDATE posts SET reply_to = nullif(given.reply_to, 0), repost_of = nullif(given.repost_of, 0)
        FROM unnest(shards, ids, reply_tos, repost_ofs) AS given(shard, id, reply_to, repost_of)
        WHERE greatest(given.reply_to, given.repost_of) > 0
          AND posts.shard = ANY (ARRAY[given.shard]) AND posts.id = given.id
          AND author_name IS NOT NULL AND posts.reply_to IS NULL AND posts.repost_of IS NULL;
    END IF;
    INSERT INTO posts (shard, id, author, created_ms, edited_ms, reply_to, repost_of, hidden,
                       author_name, key, text, data)
    SELECT shard, id, author, created_ms, nullif(edited_ms, 0), nullif(reply_to, 0),
           nullif(repost_of, 0), flag & :IMPORT_BODY_HIDDEN > 0, name, key, text, data
    FROM unnest(shards, ids, authors, times, edits, reply_tos, repost_ofs, flags, names, keys, texts, datas)
        AS given(shard, id, author, created_ms, edited_ms, reply_to, repost_of, flag, name, key, text, data)
    ORDER BY id
    ON CONFLICT DO NOTHING;
END $$;

CREATE OR REPLACE FUNCTION import_deleted_keys(authors int8[], keys text[])
RETURNS TABLE (ordinal int8, outcome int4) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM take_ids(1), require_users(authors);
    FOR n IN 1 .. cardinality(authors) LOOP
        ordinal := n;
        outcome := :WRITE_ERASED;
        IF NOT is_erased((SELECT state FROM users
                          WHERE shard = shard_of(authors[n]) AND number = authors[n])) THEN
            INSERT INTO post_keys (shard, author, key, post)
            VALUES (shard_of(authors[n]), authors[n], keys[n], 0) ON CONFLICT DO NOTHING;
            outcome := CASE WHEN FOUND THEN :WRITE_COMMITTED ELSE :WRITE_NEEDLESS END;
        END IF;
        RETURN NEXT;
    END LOOP;
END $$;

-- Routines for imports. They add only what was never set, so a rerun doubles nothing and undoes
-- nothing that a user has done. Rows are found by upserts and by subqueries that the planner cannot
-- reorder, which keeps each plan linear in its batch however small the tables were when it was made.

-- name: routines_import

-- Gives users a row, and raises their counts. `names` is an object by number. An erased user who
-- gains anything is erased again.
CREATE OR REPLACE FUNCTION import_users(
    names jsonb, numbers int8[], more_followers int8[] DEFAULT NULL, more_following int8[] DEFAULT NULL,
    more_posts int8[] DEFAULT NULL, more_hidden int8[] DEFAULT NULL)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO users (shard, number, name, followers, following, posts, hidden_posts)
    SELECT shard_of(number), number, names ->> number::text, coalesce(followers, 0),
           coalesce(following, 0), coalesce(posts, 0), coalesce(hidden, 0)
    FROM unnest(numbers, more_followers, more_following, more_posts, more_hidden)
        AS more(number, followers, following, posts, hidden)
    ON CONFLICT (shard, number) DO UPDATE
    SET followers = users.followers + excluded.followers,
        following = users.following + excluded.following, posts = users.posts + excluded.posts,
        hidden_posts = users.hidden_posts + excluded.hidden_posts,
        state = CASE WHEN users.state = :USER_ERASED THEN :USER_ERASING ELSE users.state END;
END $$;

-- Sets the flags that were never set, where 0 asks for none, and returns how many follows
-- and how many sides are new.
-- The batch is in key order, so one probe shows if its range is empty. It then needs no upsert,
-- since whoever holds the clock is the only writer.
CREATE OR REPLACE FUNCTION import_relations(
    names jsonb, owners int8[], others int8[], followings int8[], followeds int8[])
RETURNS TABLE (follows int8, sides int8) LANGUAGE plpgsql AS $$
DECLARE
    numbers int8[];
    more_followers int8[];
    more_following int8[];
    last int4 := cardinality(owners);
BEGIN
    IF (SELECT (shard, owner, other) <= (shard_of(owners[last]), owners[last], others[last])
        FROM relations WHERE (shard, owner, other) >= (shard_of(owners[1]), owners[1], others[1])
        ORDER BY shard, owner, other LIMIT 1)
    THEN
        WITH fresh AS MATERIALIZED (
            SELECT owner, other,
                   CASE WHEN stored.following IS NULL THEN nullif(given.following, 0) END AS following,
                   CASE WHEN stored.followed IS NULL THEN nullif(given.followed, 0) END AS followed
            FROM unnest(owners, others, followings, followeds) AS given(owner, other, following, followed)
            LEFT JOIN LATERAL (
                SELECT following, followed FROM relations
                WHERE shard = shard_of(given.owner) AND owner = given.owner AND other = given.other
                OFFSET 0
            ) AS stored ON true
        ), written AS (
            INSERT INTO relations (shard, owner, other, following, followed)
            SELECT shard_of(owner), * FROM fresh WHERE num_nonnulls(following, followed) > 0
            ON CONFLICT (shard, owner, other) DO UPDATE
            SET following = coalesce(relations.following, excluded.following),
                followed = coalesce(relations.followed, excluded.followed)
        )
        SELECT array_agg(owner), array_agg(other), array_agg(following), array_agg(followed)
        INTO owners, others, followings, followeds FROM fresh;
    ELSE
        INSERT INTO relations (shard, owner, other, following, followed)
        SELECT shard_of(owner), owner, other, nullif(following, 0), nullif(followed, 0)
        FROM (SELECT unnest(owners), unnest(others), unnest(followings), unnest(followeds))
            AS given(owner, other, following, followed);
    END IF;

    SELECT array_agg(owner), array_agg(inward), array_agg(outward), coalesce(sum(outward), 0),
           coalesce(sum(inward + outward), 0)
    INTO numbers, more_followers, more_following, follows, sides
    FROM (SELECT owner, count(nullif(followed, 0)), count(nullif(following, 0))
          FROM (SELECT unnest(owners), unnest(followings), unnest(followeds)) AS fresh(owner, following, followed)
          GROUP BY owner) AS gained(owner, inward, outward)
    WHERE inward + outward > 0;
    PERFORM import_users(names, numbers, more_followers, more_following);
    IF EXISTS (SELECT FROM jsonb_object_keys(names) AS key WHERE NOT is_counted(key::int8, 1::int8 << 63)) THEN
        PERFORM discount_follows(owners, others, array_agg(flip(0, following)), array_agg(flip(0, followed)))
        FROM unnest(followings, followeds) AS fresh(following, followed);
    END IF;
    RETURN NEXT;
END $$;

-- Gives each post an offset of its own in its millisecond, in the order given, and moves on to the
-- next millisecond when one is full.
CREATE OR REPLACE FUNCTION import_take_offsets(ordinals int8[], times int8[], ids_per_ms int8)
RETURNS TABLE (ordinal int8, at_ms int8, offset_in_ms int8) LANGUAGE plpgsql AS $$
DECLARE
    members int8[];
    totals int8[];
    total int8;
BEGIN
    WITH counted AS (
        INSERT INTO import_offsets SELECT ms, count(*) FROM unnest(times) AS ms GROUP BY ms ORDER BY ms
        ON CONFLICT (unix_ms) DO UPDATE SET taken = import_offsets.taken + excluded.taken
        RETURNING unix_ms, taken
    )
    SELECT array_agg(taken ORDER BY unix_ms) INTO totals FROM counted;
    FOR at_ms, members, total IN
        SELECT ms, array_agg(n ORDER BY n), totals[row_number() OVER (ORDER BY ms)]
        FROM unnest(ordinals, times) AS given(n, ms) GROUP BY ms ORDER BY ms
    LOOP
        IF total > ids_per_ms THEN
            RETURN QUERY SELECT * FROM import_take_offsets(
                members, array_fill(at_ms + 1, ARRAY[cardinality(members)]), ids_per_ms);
            CONTINUE;
        END IF;
        offset_in_ms := total - cardinality(members);
        FOREACH ordinal IN ARRAY members LOOP
            RETURN NEXT;
            offset_in_ms := offset_in_ms + 1;
        END LOOP;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION has_links(reply_to int8, repost_of int8) RETURNS bool
LANGUAGE sql IMMUTABLE AS $$
    SELECT num_nonnulls(nullif(reply_to, :ID_MISSING_POST), repost_of) > 0
$$;

-- A body that is there gains at most its links. Only a restored post replaces its tombstone. A reply
-- whose parent is missing still follows the privacy of the `parent_author` that its line named.
CREATE OR REPLACE FUNCTION import_bodies(home int2, bodies jsonb, first_id int8) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    WITH restored AS (
        DELETE FROM posts USING jsonb_to_recordset(bodies) AS given(id int8, restores bool)
        WHERE restores AND shard = home AND posts.id = ANY (ARRAY[given.id]) AND author_name IS NULL
        RETURNING posts.id, author
    ), linked AS (
        UPDATE posts SET reply_to = given.reply_to, repost_of = given.repost_of, depends_on = NULL,
                         parent_author = given.parent_author, root_author = given.parent_author
        FROM jsonb_to_recordset(bodies) AS given(id int8, reply_to int8, repost_of int8, parent_author int8)
        WHERE has_links(given.reply_to, given.repost_of)
          AND shard = home AND posts.id = ANY (ARRAY[given.id])
          AND author_name IS NOT NULL AND NOT has_links(posts.reply_to, posts.repost_of)
        RETURNING posts.id, author
    )
    INSERT INTO changes (position, kind, post, author)
    SELECT nth_id(first_id, row_number() OVER ()), :CHANGE_BODY, id, author
    FROM (TABLE restored UNION TABLE linked) AS changed;

    INSERT INTO posts (shard, id, author, created_ms, edited_ms, reply_to, repost_of, hidden, author_name,
                       key, text, data, traits, meta, parent_author, root_author, depends_on)
    SELECT home, id, author, created_ms, edited_ms, reply_to, repost_of, hidden, author_name, key, text,
           data, traits, meta, parent_author, parent_author,
           dependencies(author, traits, reply_to, repost_of,
                        CASE WHEN parent_author IS NOT NULL AND repost_of IS NULL THEN ARRAY[parent_author] END)
    FROM jsonb_populate_recordset(NULL::posts, bodies) ORDER BY id
    ON CONFLICT DO NOTHING;

    -- A post that brings its id from an export may have reposts here already.
    PERFORM queue_originals(array_agg(home), array_agg(id))
    FROM jsonb_to_recordset(bodies) AS given(id int8, exported bool) WHERE exported;
END $$;

-- The commit point of imported posts. A key that a live write has taken meanwhile keeps its own
-- post, and then the imported body is deleted, as is that of an author who is erased by now.
CREATE OR REPLACE FUNCTION import_posts(home int2, entries jsonb, first_id int8) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    added author_posts[];
    linked author_posts[];
BEGIN
    WITH given AS MATERIALIZED (
        SELECT *, (SELECT post FROM post_keys
                   WHERE (shard, author, key) = (home, q.author, q.key)) AS holder,
               is_erased((SELECT state FROM users WHERE (shard, number) = (home, q.author))) AS erased
        FROM jsonb_to_recordset(entries)
            AS q(author int8, key text, id int8, reply_to int8, repost_of int8, plain bool, hidden bool,
                 traits jsonb)
    ), keyed AS (
        INSERT INTO post_keys (shard, author, key, post)
        SELECT home, author, key, id FROM given WHERE holder IS NULL AND NOT erased
    ), indexed AS (
        INSERT INTO author_posts AS stored (shard, author, id, reply_to, repost_of, plain, hiding, unlisted,
                                            expires_ms, limited)
        SELECT home, author, id, CASE WHEN traits -> 'detached' IS NULL THEN reply_to END, repost_of, plain,
               CASE WHEN hidden THEN 1 END, is_unlisted(traits), (traits -> 'expires_ms')::int8,
               traits -> 'audience' IS NOT NULL
        FROM given WHERE holder IS NULL AND NOT erased ORDER BY author, id
        ON CONFLICT DO NOTHING
        RETURNING stored
    ), relinked AS (
        UPDATE author_posts AS stored
        SET reply_to = given.reply_to, repost_of = given.repost_of, plain = given.plain FROM given
        WHERE holder = given.id AND has_links(given.reply_to, given.repost_of)
          AND shard = home AND stored.author = ANY (ARRAY[given.author]) AND stored.id = given.id
          AND NOT has_links(stored.reply_to, stored.repost_of) AND traits -> 'detached' IS NULL
        RETURNING stored
    ), sourced AS (
        INSERT INTO source_posts (shard, source, id, author)
        SELECT home, sources_of(traits), id, author FROM given WHERE holder IS NULL AND NOT erased
        ON CONFLICT DO NOTHING
    ), refused AS (
        INSERT INTO outbox (id, kind, actor, subject, due_at)
        SELECT nth_id(first_id, row_number() OVER ()), :OUTBOX_DELETION, author, id, now()
        FROM given WHERE erased OR holder <> id
    )
    SELECT ARRAY(SELECT stored FROM indexed), ARRAY(SELECT stored FROM relinked) INTO added, linked;
    PERFORM import_users(
        (SELECT jsonb_object_agg(author, name) FROM jsonb_to_recordset(entries) AS q(author int8, name text)),
        array_agg(author), more_posts => array_agg(total), more_hidden => array_agg(hidden))
    FROM (SELECT author, count(*), sum(omission(entry)) FROM unnest(added) AS entry GROUP BY author)
        AS gained(author, total, hidden);
    PERFORM count_links(added || linked, 1);
    INSERT INTO changes (position, kind, post, author) VALUES (first_id, :CHANGE_IMPORTED, 0, 0);
END $$;

-- One batch of a staged import. It is safe to repeat.
CREATE OR REPLACE FUNCTION apply_import(
    stage int8, home int8, batch jsonb, owners int8[], others int8[], followings int8[], followeds int8[])
RETURNS TABLE (follows int8, sides int8) LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(CASE WHEN stage = :IMPORT_FOLLOWS THEN 1 ELSE jsonb_array_length(batch) END);
BEGIN
    PERFORM require_shards(ARRAY[home]);
    IF stage = :IMPORT_FOLLOWS THEN
        RETURN QUERY SELECT * FROM import_relations(batch, owners, others, followings, followeds);
    ELSIF stage = :IMPORT_BODIES THEN
        PERFORM import_bodies(home::int2, batch, first_id);
    ELSE
        PERFORM import_posts(home::int2, batch, first_id);
    END IF;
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

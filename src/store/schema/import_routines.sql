-- Routines for imports. They add only what was never stated, so a rerun doubles nothing and undoes
-- nothing that a user has done. Rows are found by upserts and scalar subqueries rather than joins,
-- which keeps each plan linear in its batch however small the tables were when it was made.

-- name: routines_import

-- Gives users a row, and raises a count once for each time that a user is listed for it.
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
        following = users.following + excluded.following, posts = users.posts + excluded.posts;

    -- The tool has checked this already, but a user may have been stored since.
    SELECT given.name INTO refused FROM unnest(numbers, names) AS given(number, name)
    WHERE given.name <> (SELECT name FROM users
                         WHERE shard = shard_of(given.number) AND number = given.number);
    IF FOUND THEN
        RAISE 'the user id "%" has the same hash as another user''s', refused;
    END IF;
END $$;

-- The followees' side of follows. Returns how many were new.
CREATE OR REPLACE FUNCTION import_followed(
    numbers int8[], names text[], owners int8[], others int8[], ids int8[])
RETURNS int8 LANGUAGE plpgsql AS $$
DECLARE
    flipped int8[];
BEGIN
    PERFORM take_ids(1), require_users(numbers);
    WITH stated AS (
        INSERT INTO relations (shard, owner, other, followed)
        SELECT shard_of(owner), owner, other, id
        FROM unnest(owners, others, ids) AS given(owner, other, id)
        ON CONFLICT (shard, owner, other) DO UPDATE SET followed = excluded.followed
        WHERE relations.followed IS NULL
        RETURNING owner
    )
    SELECT ARRAY(TABLE stated) INTO flipped;
    PERFORM import_users(numbers, names, more_followers => flipped);
    RETURN cardinality(flipped);
END $$;

-- The followers' side.
CREATE OR REPLACE FUNCTION import_following(
    numbers int8[], names text[], owners int8[], others int8[], ids int8[])
RETURNS int8 LANGUAGE plpgsql AS $$
DECLARE
    flipped int8[];
BEGIN
    PERFORM take_ids(1), require_users(numbers);
    WITH stated AS (
        INSERT INTO relations (shard, owner, other, following)
        SELECT shard_of(owner), owner, other, id
        FROM unnest(owners, others, ids) AS given(owner, other, id)
        ON CONFLICT (shard, owner, other) DO UPDATE SET following = excluded.following
        WHERE relations.following IS NULL
        RETURNING owner
    )
    SELECT ARRAY(TABLE stated) INTO flipped;
    PERFORM import_users(numbers, names, more_following => flipped);
    RETURN cardinality(flipped);
END $$;

-- What each key stands for. The states are those of enum import_state.
CREATE OR REPLACE FUNCTION import_find_keys(
    places int8[], authors int8[], names text[], keys text[])
RETURNS TABLE (place int8, state int4, post_id int8) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM require_users(authors);
    RETURN QUERY
    WITH found AS MATERIALIZED (
        SELECT given.*,
               (SELECT post FROM post_keys
                WHERE shard = shard_of(given.author) AND author = given.author AND key = given.key)
        FROM unnest(places, authors, names, keys) AS given(n, author, name, key)
    )
    SELECT n, CASE
        WHEN found.name <> (SELECT name FROM users
                            WHERE shard = shard_of(found.author) AND number = found.author) THEN 4
        WHEN post IS NULL THEN 0
        WHEN (SELECT true FROM author_posts
              WHERE shard = shard_of(found.author) AND author = found.author AND id = post) THEN 2
        ELSE 3
    END, post
    FROM found;
END $$;

-- Gives each post a place of its own in its millisecond, in the order given, and moves on to the
-- next millisecond when one is full. Rows are locked in rising order, so imports cannot deadlock.
CREATE OR REPLACE FUNCTION import_take_places(places int8[], times int8[], places_per_ms int8)
RETURNS TABLE (place int8, at_ms int8, place_in_ms int8) LANGUAGE plpgsql AS $$
DECLARE
    members int8[];
    total int8;
BEGIN
    FOR at_ms, members IN
        SELECT ms, array_agg(n ORDER BY n) FROM unnest(places, times) AS given(n, ms)
        GROUP BY ms ORDER BY ms
    LOOP
        LOOP
            INSERT INTO import_places VALUES (at_ms, cardinality(members))
            ON CONFLICT (unix_ms) DO UPDATE SET taken = import_places.taken + excluded.taken
            RETURNING taken INTO total;
            EXIT WHEN total <= places_per_ms;
            at_ms := at_ms + 1;
        END LOOP;
        place_in_ms := total - cardinality(members);
        FOREACH place IN ARRAY members LOOP
            RETURN NEXT;
            place_in_ms := place_in_ms + 1;
        END LOOP;
    END LOOP;
END $$;

-- The commit point of imported posts. A key that a live write took meanwhile keeps its own post.
CREATE OR REPLACE FUNCTION import_keys(
    places int8[], authors int8[], names text[], keys text[], ids int8[])
RETURNS TABLE (place int8, state int4, post_id int8) LANGUAGE plpgsql AS $$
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
    RETURN QUERY SELECT * FROM import_find_keys(places, authors, names, keys);
END $$;

-- Routines that write the bodies of posts, on the server of their ids.

-- name: routines_bodies

-- `links` are as bodies_spell_links() in store/data/bodies.c has them. A post in a topic or a group depends
-- on its author too, since its readers need not follow them.
CREATE OR REPLACE FUNCTION dependencies(author int8, traits jsonb, reply_to int8, repost_of int8, links int8[])
RETURNS int8[] LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN links IS NOT NULL OR (traits ? 'sources' AND num_nonnulls(reply_to, repost_of) = 0)
                THEN array_remove(links[1:6] || ARRAY[coalesce(repost_of, 0),
                                                      CASE WHEN traits ? 'sources' THEN author ELSE 0 END], 0)
           END
$$;

CREATE OR REPLACE FUNCTION log_body(at_id int8, body posts) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO changes (position, kind, post, author, sources)
    VALUES (at_id, :CHANGE_BODY, body.id, body.author,
            logged_sources(false, body.id, body.traits, quoted_by(body)));
END $$;

CREATE OR REPLACE FUNCTION report_new_posts(
    shards int8[], ids int8[], authors int8[], reply_tos int8[], repost_ofs int8[], all_traits jsonb[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM report_acts(array_agg(new_act(shard::int2, kind, author, post => id, since => id)))
    FROM unnest(shards, ids, authors, reply_tos, repost_ofs, all_traits)
        AS q(shard, id, author, reply_to, repost_of, traits),
    LATERAL (VALUES (CASE WHEN is_unreleased(traits) THEN :ACT_POST_HELD ELSE :ACT_POST_CREATED END),
                    (CASE WHEN (reply_to > 0 OR repost_of > 0 OR traits ? 'mentions') AND NOT is_unreleased(traits)
                          THEN :ACT_POST_LINKED END)) AS both_kinds(kind)
    WHERE is_heard(kind) AND NOT is_imported(id) HAVING count(*) > 0;
END $$;

-- It passes over a post without an id, and fails on one that has a body. The caller has the clock.
CREATE OR REPLACE FUNCTION write_bodies(
    shards int8[], ids int8[], authors int8[], reply_tos int8[], repost_ofs int8[],
    names text[], keys text[], texts text[], datas text[], links text[], all_traits text[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO posts (shard, id, author, created_ms, reply_to, repost_of, author_name, key, text, data,
                       traits, parent_author, root_author, is_restricted, root, depends_on, hidden)
    SELECT shards[n], id, author, (id >> :ID_TIME_SHIFT) + :ID_EPOCH_MS, reply_to, repost_of, names[n], keys[n],
           texts[n], datas[n], traits, nullif(link[1], 0), nullif(link[2], 0), link[6] <> 0, nullif(link[7], 0),
           dependencies(author, traits, reply_to, repost_of, link), is_unreleased(traits)
    FROM (SELECT n, ids[n], authors[n], nullif(reply_tos[n], 0), nullif(repost_ofs[n], 0), links[n]::int8[],
                 all_traits[n]::jsonb
          FROM generate_series(1, cardinality(authors)) AS n WHERE ids[n] IS NOT NULL OFFSET 0
    ) AS q(n, id, author, reply_to, repost_of, link, traits);
    IF is_heard(:ACT_POST_CREATED) OR 0 < ANY (reply_tos || repost_ofs) OR num_nonnulls(VARIADIC all_traits) > 0 THEN
        PERFORM report_new_posts(shards, ids, authors, reply_tos, repost_ofs, all_traits::jsonb[]);
    END IF;
END $$;

-- For the outbox rows of schema versions before 18, which bring a body that may be there already.
CREATE OR REPLACE FUNCTION without_bodies(shards int8[], ids int8[]) RETURNS int8[] LANGUAGE plpgsql AS $$
BEGIN
    PERFORM take_ids(1), require_local(shards);
    RETURN ARRAY(SELECT CASE WHEN array_position(ids, wanted) = n
                              AND NOT EXISTS (SELECT FROM posts WHERE shard = shards[n] AND id = wanted OFFSET 0)
                             THEN wanted END
                 FROM unnest(ids) WITH ORDINALITY AS given(wanted, n));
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
            is_restricted = (links[n]::int8[])[6] <> 0,
            root = nullif((links[n]::int8[])[7], 0),
            depends_on = CASE WHEN are_whole[n] > 0 AND author_name IS NOT NULL
                              THEN dependencies(author, traits, reply_to, repost_of, links[n]::int8[]) END
        WHERE shard = shards[n] AND id = ids[n] AND depends_on IS NULL;
    END LOOP;
END $$;

-- Each post is listed under its author, and under each of its sources. The index allows only a bitmap
-- scan.
CREATE OR REPLACE FUNCTION list_dependents(causes int8[], most int8) RETURNS bytea
LANGUAGE plpgsql STABLE SET enable_bitmapscan = on AS $$
BEGIN
    RETURN (SELECT string_agg(int8send(source) || int8send((body).id), '')
            FROM (SELECT body FROM posts AS body WHERE depends_on && causes LIMIT most) AS dependents,
            LATERAL (SELECT (body).author UNION ALL SELECT sources_of((body).traits)
                     UNION ALL SELECT -quoted_by(body)) AS named(source));
END $$;

-- A change to a body is logged in its own commit, so whoever reads the log reads the new body.
-- A tombstone keeps its place in its thread, and whom it was for.
CREATE OR REPLACE FUNCTION tombstone_bodies(shards int8[], ids int8[], authors int8[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(ids));
    acts act[];
BEGIN
    PERFORM require_shards(shards);
    WITH tombstoned AS (
        INSERT INTO posts (shard, id, author)
        SELECT DISTINCT * FROM unnest(shards, ids, authors) ORDER BY 2
        ON CONFLICT (shard, id) DO UPDATE
        SET author_name = NULL, key = NULL, text = NULL, data = NULL, created_ms = NULL,
            edited_ms = NULL, depends_on = NULL, meta = NULL, traits = posts.traits - 'shown',
            repost_of = CASE WHEN posts.text IS NULL AND posts.data IS NULL THEN posts.repost_of END
        WHERE posts.author_name IS NOT NULL
        RETURNING shard, id, author, repost_of
    ), unlisted AS (
        DELETE FROM releases USING tombstoned
        WHERE releases.shard = ANY (ARRAY[tombstoned.shard]) AND releases.post = tombstoned.id
    ), logged AS (
        INSERT INTO changes (position, kind, post, author, sources)
        SELECT nth_id(first_id, row_number() OVER ()), :CHANGE_BODY, id, author,
               (SELECT logged_sources(false, id, traits, quoted_by(was)) FROM posts AS was
                WHERE (shard, id) = (tombstoned.shard, tombstoned.id))
        FROM tombstoned
    )
    SELECT array_agg(new_act(shard, :ACT_POST_DELETED, author, post => id, original => repost_of))
    INTO acts FROM tombstoned;
    PERFORM queue_originals(shards, ids), report_acts(acts);
END $$;

-- Replaces the members that `patch` has, and drops those that it sets to null. As json, and not jsonb,
-- since that would spell out a number such as 1e300.
CREATE OR REPLACE FUNCTION merge_json(stored json, patch json) RETURNS text LANGUAGE sql STABLE AS $$
    SELECT '{' || string_agg(to_json(key)::text || ':' || value::text, ',' ORDER BY key COLLATE "C") || '}'
    FROM (SELECT * FROM json_each(stored) WHERE key NOT IN (SELECT json_object_keys(patch))
          UNION ALL SELECT * FROM json_each(patch) WHERE json_typeof(value) <> 'null') AS members
$$;

-- Sets a field that clients get, or drops it for NULL.
CREATE OR REPLACE FUNCTION with_shown(traits jsonb, field text, value jsonb) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT coalesce(traits, '{}') || jsonb_build_object(
        'shown', jsonb_strip_nulls(coalesce(traits -> 'shown', '{}') || jsonb_build_object(field, value)))
$$;

-- An edit that changes nothing leaves the time of editing alone, which makes it safe to repeat.
-- Only a hiding or a showing needs an outbox row, which takes it to the counts.
CREATE OR REPLACE FUNCTION edit_bodies(
    shards int8[], ids int8[], hides int8[], texts text[], datas text[], metas text[], policies text[],
    rulings text[])
RETURNS TABLE (ordinal int8, outbox_id int8, is_too_large bool, is_refused bool, body posts)
LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(ids));
    was posts;
    ruling jsonb;
BEGIN
    PERFORM require_shards(shards);
    FOR n IN 1 .. cardinality(ids) LOOP
        ordinal := n;
        ruling := rulings[n]::jsonb;
        outbox_id := NULL;
        SELECT * INTO was FROM posts WHERE shard = shards[n] AND id = ids[n];
        body := was;
        IF texts[n] <> coalesce(was.text, '') OR datas[n] <> coalesce(was.data, '{}') THEN
            body.text := coalesce(texts[n], was.text);
            body.data := coalesce(datas[n], was.data);
            body.edited_ms := trusted_now_ms();
            IF (ruling -> 'holds')::bool AND NOT was.hidden THEN
                body.hidden := true;
                body.traits := with_shown(body.traits, 'held', 'true');
            END IF;
        END IF;
        IF hides[n] = :CHOICE_YES OR (hides[n] = :CHOICE_NO AND was.hidden) THEN
            body.hidden := hides[n] = :CHOICE_YES;
            body.traits := traits_after(body.traits, body.hidden, ruling, nth_id(first_id, n));
        END IF;
        is_refused := CASE hides[n] WHEN :CHOICE_UNCHANGED THEN was.hidden AND (ruling -> 'by')::int8 <> 0
                                    ELSE is_beyond(ruling, was) IS TRUE END;
        IF metas[n] IS NOT NULL THEN
            body.meta := merge_json(was.meta::json, metas[n]::json);
        END IF;
        IF policies[n] IS NOT NULL THEN
            body.traits := with_shown(body.traits, 'reply_policy', to_jsonb(nullif(policies[n], 'everyone')));
        END IF;
        is_too_large := metas[n] IS NOT NULL AND octet_length(body.meta) > :META_MAX;

        IF was.author_name IS NULL OR is_too_large OR is_refused THEN
            body := was;
        ELSIF body IS DISTINCT FROM was THEN
            UPDATE posts
            SET (text, data, edited_ms, hidden, meta, traits)
                = (body.text, body.data, body.edited_ms, body.hidden, body.meta, body.traits)
            WHERE shard = shards[n] AND id = ids[n];
            IF is_unreleased(was.traits) AND NOT body.hidden THEN
                PERFORM release_body(nth_id(first_id, n), body);
            ELSE
                PERFORM log_body(nth_id(first_id, n), body);
            END IF;
            PERFORM report_act(new_act(body.shard, :ACT_POST_EDITED, body.author, post => body.id))
            WHERE (body.text, body.data) IS DISTINCT FROM (was.text, was.data);
            IF hides[n] = :CHOICE_UNCHANGED AND body.hidden <> was.hidden THEN
                PERFORM report_act(new_act(body.shard, :ACT_POST_HELD, body.author, post => body.id));
            ELSIF (body.hidden, body.traits #- '{shown, reply_policy}')
                  IS DISTINCT FROM (was.hidden, was.traits #- '{shown, reply_policy}')
                  AND hides[n] <> :CHOICE_UNCHANGED THEN
                PERFORM report_hiding(was, body, ruling);
            END IF;
        END IF;
        IF body.hidden <> was.hidden THEN
            outbox_id := nth_id(first_id, n);
            INSERT INTO outbox (id, kind, actor, subject)
            VALUES (outbox_id, CASE WHEN body.hidden THEN :OUTBOX_HIDING ELSE :OUTBOX_SHOWING END, body.author,
                    body.id);
            PERFORM queue_originals(shards[n:n], ids[n:n]);
        END IF;
        RETURN NEXT;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION detach_bodies(shards int8[], ids int8[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(ids));
    body posts;
BEGIN
    PERFORM require_shards(shards);
    FOR n IN 1 .. cardinality(ids) LOOP
        UPDATE posts SET traits = with_shown(traits, 'detached', 'true') || '{"detached": true}'
        WHERE shard = shards[n] AND id = ids[n] AND traits -> 'detached' IS NULL RETURNING * INTO body;
        IF FOUND THEN
            PERFORM log_body(nth_id(first_id, n), body);
        END IF;
    END LOOP;
END $$;

-- Takes an erased user out of the mentions of some posts. False if there were none.
CREATE OR REPLACE FUNCTION forget_mentions(shards int8[], whose int8) RETURNS bool
LANGUAGE plpgsql SET enable_bitmapscan = on AS $$
DECLARE
    body posts;
    place text;
BEGIN
    PERFORM require_shards(shards);
    FOR body IN
        SELECT * FROM posts
        WHERE traits ? 'mentions' AND traits -> 'mentions' @> to_jsonb(whose) AND shard::int8 = ANY (shards)
        LIMIT 250
    LOOP
        PERFORM log_body(take_ids(1), body);
        SELECT n - 1 INTO place
        FROM posts, jsonb_array_elements_text(traits -> 'mentions') WITH ORDINALITY AS mention(number, n)
        WHERE (shard, id) = (body.shard, body.id) AND number = whose::text;
        UPDATE posts SET traits = traits #- ARRAY['mentions', place] #- ARRAY['shown', 'mentions', place]
        WHERE (shard, id) = (body.shard, body.id) AND place IS NOT NULL;
    END LOOP;
    RETURN FOUND;
END $$;

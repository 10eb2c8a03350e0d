-- What hiding and showing do to a post's body, as part of edit_bodies(). Its traits have:
--
--     held             it has never shown, so showing it is a release
--     released         the id of that release
--     shown.held       it waits for a moderator
--     hidden_in_group  a moderator of its group has hidden it, and so any of them may show it

-- name: routines_hiding
CREATE OR REPLACE FUNCTION is_held(traits jsonb) RETURNS bool LANGUAGE sql IMMUTABLE AS $$
    SELECT traits -> 'shown' -> 'held' IS NOT NULL
$$;

CREATE OR REPLACE FUNCTION is_unreleased(traits jsonb) RETURNS bool LANGUAGE sql IMMUTABLE AS $$
    SELECT traits -> 'held' IS NOT NULL
$$;

CREATE OR REPLACE FUNCTION is_beyond(ruling jsonb, was posts) RETURNS bool LANGUAGE sql IMMUTABLE AS $$
    SELECT (ruling -> 'of_group')::bool AND was.hidden AND NOT is_held(was.traits)
           AND was.traits -> 'hidden_in_group' IS NULL
$$;

CREATE OR REPLACE FUNCTION traits_after(traits jsonb, hides bool, ruling jsonb, at_id int8) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    traits := with_shown(traits, 'held', NULL) - 'hidden_in_group';
    IF NOT hides THEN
        traits := with_shown(traits, 'hidden_reason', NULL) - 'held'
                  || CASE WHEN is_unreleased(traits) THEN jsonb_build_object('released', at_id) ELSE '{}' END;
    ELSIF ruling -> 'shown' ? 'reason' THEN
        traits := with_shown(traits, 'hidden_reason', ruling -> 'shown' -> 'reason');
    END IF;
    IF hides AND (ruling -> 'of_group')::bool THEN
        traits := traits || '{"hidden_in_group": true}';
    END IF;
    RETURN nullif(traits, '{"shown": {}}');
END $$;

CREATE OR REPLACE FUNCTION report_hiding(was posts, body posts, ruling jsonb) RETURNS void LANGUAGE sql AS $$
    SELECT report_ruling(
        body.shard, ruling,
        CASE WHEN body.hidden THEN 'post.hidden'
             WHEN is_held(was.traits) OR is_unreleased(was.traits) THEN 'post.released' ELSE 'post.shown' END,
        body.author, body.id, (body.traits -> 'group')::int8,
        jsonb_build_object('post', body.id::text, 'user', body.author_name,
                           'group', body.traits -> 'shown' -> 'group'))
$$;

-- If the release has the lower id, no poll can have passed the post yet.
CREATE OR REPLACE FUNCTION release_body(at_id int8, body posts) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    named int8[] := array_remove(ARRAY(SELECT sources_of(body.traits)) || -quoted_by(body), NULL);
BEGIN
    INSERT INTO changes (position, kind, post, author, sources)
    SELECT at_id, :CHANGE_RELEASED, body.id, body.author,
           string_agg(int8send(:CHANGE_RELEASED::int8) || int8send(source) || int8send(body.id), '')
    FROM unnest(named) AS source;
    INSERT INTO releases (shard, post, position, sources)
    SELECT body.shard, body.id, at_id, named || array_remove(ARRAY[body.author, :SOURCE_PUBLIC, body.reply_to], NULL)
    WHERE at_id > body.id;
    PERFORM report_act(new_act(body.shard, kind, body.author, post => body.id, since => body.id))
    FROM unnest(ARRAY[:ACT_POST_CREATED, :ACT_POST_LINKED]) AS kind;
END $$;

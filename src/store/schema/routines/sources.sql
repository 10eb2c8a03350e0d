-- The topics and the group of a post, as its traits name them. See feed/feed.h.

-- name: routines_sources
CREATE OR REPLACE FUNCTION sources_of(traits jsonb) RETURNS SETOF int8 LANGUAGE sql IMMUTABLE AS $$
    SELECT jsonb_array_elements_text(traits -> 'sources')::int8
$$;

CREATE OR REPLACE FUNCTION is_unlisted(traits jsonb) RETURNS bool LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(traits ?| '{comment, group}', false)
$$;

-- For `changes.sources`. `quoted` is the post that it quotes, if it does.
CREATE OR REPLACE FUNCTION logged_sources(is_new bool, post int8, traits jsonb, quoted int8)
RETURNS bytea LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN (SELECT string_agg(int8send(CASE WHEN is_new THEN kind ELSE :CHANGE_SOURCE_BODY END)
                              || int8send(source) || int8send(post), '')
            FROM (SELECT :CHANGE_SOURCE_POST, sources_of(traits)
                  UNION ALL SELECT :CHANGE_QUOTE, -quoted WHERE quoted > 0) AS named(kind, source)
            WHERE traits -> 'comment' IS NULL);
END $$;

CREATE OR REPLACE FUNCTION quoted_by(body posts) RETURNS int8 LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN num_nonnulls(body.text, body.data) > 0 THEN body.repost_of END
$$;

-- Passes over a post without an id.
CREATE OR REPLACE FUNCTION index_sources(authors int8[], ids int8[], traits jsonb[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO source_posts (shard, source, id, author)
    SELECT shard_of(author), sources_of(trait), id, author
    FROM unnest(authors, ids, traits) AS q(author, id, trait) WHERE id IS NOT NULL
    ON CONFLICT DO NOTHING;
END $$;

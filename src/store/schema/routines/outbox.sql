-- Gives up on pushing posts, and has readers pull them instead. It takes two steps, since an
-- author's shard may have left the server of the outbox row.

-- name: routines_outbox

CREATE OR REPLACE FUNCTION demote_posts(authors int8[], ids int8[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(ids));
BEGIN
    PERFORM require_users(authors);
    WITH demoted AS (
        UPDATE author_posts AS stored SET pulled = true FROM unnest(authors, ids) AS q(author, id)
        WHERE shard = ANY (ARRAY[shard_of(q.author)]) AND (stored.author, stored.id) = (q.author, q.id)
          AND NOT pulled
        RETURNING q.*
    )
    INSERT INTO changes (position, kind, post, author)
    SELECT nth_id(first_id, row_number() OVER ()), :CHANGE_PULLED, id, author FROM demoted;
END $$;

-- The log entry and the end of the outbox row share a commit, so no settled point passes a post
-- before it can be pulled.
CREATE OR REPLACE FUNCTION complete_as_pulled(ids int8[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(ids));
BEGIN
    WITH completed AS (DELETE FROM outbox WHERE id = ANY (ids) RETURNING id, actor)
    INSERT INTO changes (position, kind, post, author)
    SELECT nth_id(first_id, row_number() OVER ()), :CHANGE_PULLED, id, actor FROM completed;
END $$;

-- name: routines_outbox

-- Gives up on pushing these posts, and has readers pull them instead. The log entry and the end of
-- the outbox row share a commit, so no settled point passes a post before it can be pulled.
CREATE OR REPLACE FUNCTION demote_posts(ids int8[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    first_id int8 := take_ids(cardinality(ids));
BEGIN
    WITH retired AS (
        DELETE FROM outbox WHERE id = ANY (ids) RETURNING id, actor
    ), demoted AS (
        UPDATE author_posts SET pulled = true FROM retired
        WHERE (shard, author, author_posts.id) = (shard_of(actor), actor, retired.id)
        RETURNING retired.*
    )
    INSERT INTO changes (position, kind, post, author)
    SELECT nth_id(first_id, row_number() OVER ()), 1, id, actor FROM demoted;
END $$;

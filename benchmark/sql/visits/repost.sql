-- As in feedd, a repost of a repost is one of the post behind it, and a user reposts a post once.
WITH added AS (
    INSERT INTO posts (author, repost_of, text)
    SELECT :reader, coalesce(repost_of, id), '' FROM posts WHERE id = :seen_picked
    ON CONFLICT (author, repost_of) WHERE repost_of IS NOT NULL DO NOTHING RETURNING id, repost_of
)
UPDATE posts SET reposts = reposts + 1 FROM added WHERE posts.id = added.repost_of
RETURNING added.id;

WITH added AS (
    INSERT INTO likes (liker, post) VALUES (:reader, :seen_picked)
    ON CONFLICT DO NOTHING RETURNING post
)
UPDATE posts SET likes = likes + 1 WHERE id = (SELECT post FROM added);

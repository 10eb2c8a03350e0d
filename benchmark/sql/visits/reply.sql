WITH counted AS (UPDATE posts SET replies = replies + 1 WHERE id = :seen_picked RETURNING id)
INSERT INTO posts (author, reply_to, text) SELECT :reader, id, :text FROM counted RETURNING id;

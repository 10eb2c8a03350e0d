-- Takes back all that visits have written. New posts have ids from the one that is given.
DELETE FROM posts WHERE id >= %s;
UPDATE posts SET likes = 0, replies = 0, reposts = 0 WHERE likes + replies + reposts > 0;
TRUNCATE likes;

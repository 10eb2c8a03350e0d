-- What visits have left: posts, replies, likes, and the likes that posts count.
SELECT count(*) FILTER (WHERE reply_to IS NULL AND repost_of IS NULL), count(reply_to),
    (SELECT count(*) FROM likes),
    (SELECT coalesce(sum(likes), 0) FROM posts WHERE id IN (SELECT post FROM likes))
FROM posts WHERE id >= %s;

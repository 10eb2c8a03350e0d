-- The ids of a page, as page_lateral.sql finds them.
SELECT recent.id
FROM follows,
LATERAL (
    SELECT id FROM posts WHERE author = followee AND id < :before ORDER BY id DESC LIMIT 20
) AS recent
WHERE follower = :reader
ORDER BY recent.id DESC LIMIT 20

-- The ids of a page, as page_narrowed.sql finds them.
SELECT recent.id
FROM (
    SELECT followee
    FROM follows,
    LATERAL (
        SELECT id FROM posts WHERE author = followee AND id < :before ORDER BY id DESC LIMIT 1
    ) AS newest
    WHERE follower = :reader
    ORDER BY newest.id DESC LIMIT 20
) AS heads,
LATERAL (
    SELECT id FROM posts WHERE author = followee AND id < :before ORDER BY id DESC LIMIT 20
) AS recent
ORDER BY recent.id DESC LIMIT 20

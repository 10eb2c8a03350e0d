-- As page_lateral.sql, for only the 20 followees whose newest posts are the newest.
SELECT posts.id, author, text, created_at
FROM (
    SELECT recent.id
    FROM (
        SELECT followee
        FROM follows,
        LATERAL (SELECT id FROM posts WHERE author = followee ORDER BY id DESC LIMIT 1) AS newest
        WHERE follower = :reader
        ORDER BY newest.id DESC LIMIT 20
    ) AS heads,
    LATERAL (SELECT id FROM posts WHERE author = followee ORDER BY id DESC LIMIT 20) AS recent
    ORDER BY recent.id DESC LIMIT 20
) AS page
JOIN posts USING (id)
ORDER BY page.id DESC;

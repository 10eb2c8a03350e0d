-- The newest 20 of each followee, the newest 20 of those, and then the bodies.
SELECT posts.id, author, text, created_at
FROM (
    SELECT recent.id
    FROM follows,
    LATERAL (SELECT id FROM posts WHERE author = followee ORDER BY id DESC LIMIT 20) AS recent
    WHERE follower = :reader
    ORDER BY recent.id DESC LIMIT 20
) AS page
JOIN posts USING (id)
ORDER BY page.id DESC;

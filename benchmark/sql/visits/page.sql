-- A page with counts, originals, and the reader's own likes and reposts, which are looked up only
-- where a count says that there can be one. One of the ids_*.sql goes between the braces.
--
-- pgbench keeps only the last row, so that row also has the cursor and one post to react to.
SELECT post.id, post.author, post.text, post.created_at, post.reply_to,
    post.likes, post.replies, post.reposts,
    post.likes > 0 AND (SELECT true FROM likes WHERE liker = :reader AND likes.post = post.id)
        AS liked,
    CASE WHEN post.reposts > 0
        THEN (SELECT id FROM posts WHERE author = :reader AND repost_of = post.id) END AS reposted,
    original.id AS original, original.author AS original_author, original.text AS original_text,
    original.created_at AS original_created_at, original.likes AS original_likes,
    original.replies AS original_replies, original.reposts AS original_reposts,
    coalesce(page.next, :top) AS next, coalesce(page.picked, page.id) AS picked
FROM (
    SELECT id, nth_value(id, 20) OVER so_far AS next, nth_value(id, :place) OVER so_far AS picked
    FROM (
        {ids}
    ) AS ids
    WINDOW so_far AS (ORDER BY id DESC ROWS UNBOUNDED PRECEDING)
) AS page
JOIN posts AS post USING (id)
LEFT JOIN posts AS original ON original.id = post.repost_of
ORDER BY page.id DESC

-- name: import_now
SELECT now_ms()

-- name: import_check_users
-- The first user whose number is stored with another name, or who would pass the limit $6. Each
-- is to follow a slice of $5, which is looked up only if it could matter.
SELECT given.name, given.name <> stored.name
FROM unnest($1, $2, $3, $4) AS given(number, name, first, last),
LATERAL (
    SELECT name, following FROM users
    WHERE shard = shard_of(given.number) AND number = given.number OFFSET 0
) AS stored
WHERE CASE
    WHEN given.name <> stored.name THEN true
    WHEN stored.following + last - first + 1 > $6 THEN (
        SELECT count(*) > greatest($6 - stored.following, 0)
        FROM unnest($5[first:last]) AS followee
        WHERE (SELECT following FROM relations
               WHERE shard = shard_of(given.number) AND owner = given.number AND other = followee)
              IS NULL)
END
LIMIT 1

-- name: import_relations
SELECT import_relations($1, $2, $3, $4, $5, $6)

-- name: import_find_keys
SELECT * FROM import_find_keys($1, $2, $3, $4)

-- name: import_take_offsets
SELECT * FROM import_take_offsets($1, $2, $3)

-- name: import_keys
SELECT * FROM import_keys($1, $2, $3, $4, $5)

-- name: import_bodies
SELECT import_bodies($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)

-- name: import_deleted_keys
SELECT * FROM import_deleted_keys($1, $2)

-- name: import_links
SELECT import_links($1, $2, $3, $4, $5)

-- name: import_reserve_offsets
INSERT INTO import_offsets
SELECT ms, max(offset_in_ms) + 1 FROM unnest($1, $2) AS given(ms, offset_in_ms) GROUP BY ms ORDER BY ms
ON CONFLICT (unix_ms) DO UPDATE SET taken = greatest(import_offsets.taken, excluded.taken)

-- name: import_analyze
ANALYZE (SKIP_LOCKED) users, relations, author_posts, post_keys, posts, likes, counts

-- name: import_draw_epoch
UPDATE cluster SET epoch = $1

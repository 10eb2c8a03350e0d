-- name: import_now
SELECT now_ms()

-- name: import_read_dates
SELECT * FROM read_dates($1, nullif($2, :CHOICE_UNCHANGED) = :CHOICE_YES)

-- name: import_count_new_follows
SELECT count(*) FROM unnest($2) AS followee
WHERE (SELECT following FROM relations
       WHERE (shard, owner, other) = (shard_of($1), $1, followee)) IS NULL

-- name: import_find_keys
SELECT ordinal, post, (SELECT true FROM author_posts
                       WHERE (shard, author, id) = (known.shard, known.author, known.post))
FROM unnest($1, $2) WITH ORDINALITY AS q(author, key, ordinal),
LATERAL (SELECT * FROM post_keys
         WHERE (shard, author, key) = (shard_of(q.author), q.author, q.key) OFFSET 0) AS known

-- name: import_take_offsets
SELECT * FROM import_take_offsets(ARRAY(SELECT generate_series(1, cardinality($1))::int8), $1,
                                  :ID_IMPORT_OFFSETS)

-- name: import_reserve_offsets
INSERT INTO import_offsets
SELECT ms, max(offset_in_ms) + 1 FROM unnest($1, $2) AS given(ms, offset_in_ms) GROUP BY ms ORDER BY ms
ON CONFLICT (unix_ms) DO UPDATE SET taken = greatest(import_offsets.taken, excluded.taken)

-- name: import_deleted_keys
SELECT * FROM import_deleted_keys($1, $2)

-- name: import_analyze
ANALYZE (SKIP_LOCKED) users, relations, author_posts, post_keys, posts, likes, counts

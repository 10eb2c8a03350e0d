-- name: commit_likes
SELECT * FROM commit_likes($1, $2, $3, $4)

-- name: import_likes
SELECT * FROM commit_likes($1, $2, $3, $5, sinces => $4)

-- name: load_reactions
SELECT ordinal,
       (SELECT since FROM likes WHERE (shard, liker, post) = (shard_of(q.actor), q.actor, q.post)),
       find_repost(q.actor, q.post),
       (SELECT bit_or(choice_bits(entries, kinds)) FROM entries
        WHERE (shard, owner, target) = (shard_of(q.actor), q.actor, q.post)
          AND since + 0 > 0 AND collection + 0 >= :COLLECTION_BOOKMARKS)
FROM unnest($1, $2, $3) WITH ORDINALITY AS q(actor, post, kinds, ordinal)

-- name: load_recent_reactions
SELECT ordinal,
       (SELECT string_agg(int8send(post) || int8send(since), '')
        FROM (SELECT post, since FROM likes WHERE (shard, liker) = (shard_of(q.actor), q.actor)
              ORDER BY post DESC LIMIT :RECENT_REACTIONS) AS recent),
       (SELECT string_agg(int8send(repost_of) || int8send(id), '')
        FROM (SELECT repost_of, id FROM author_posts
              WHERE (shard, author) = (shard_of(q.actor), q.actor) AND plain
              ORDER BY repost_of DESC, id DESC LIMIT :RECENT_REACTIONS) AS recent),
       (SELECT string_agg(int8send(target) || int8send(bits), '')
        FROM (SELECT target, choice_bits(entries, kinds) AS bits FROM entries
              WHERE (shard, owner) = (shard_of(q.actor), q.actor)
                AND since + 0 > 0 AND collection + 0 >= :COLLECTION_BOOKMARKS
              ORDER BY target DESC LIMIT :RECENT_REACTIONS) AS recent)
FROM unnest($1, $2) WITH ORDINALITY AS q(actor, kinds, ordinal)

-- name: list_likers
SELECT ordinal, list.*
FROM unnest($1, $2, $3, $4) WITH ORDINALITY AS q(post, since, liker, most, ordinal),
LATERAL (
    SELECT string_agg(int8send(since) || int8send(liker), '')
    FROM (SELECT since, liker FROM likes
          WHERE post = q.post AND since > 0 AND (since, liker) <= (q.since, q.liker)
            AND shard_of(liker) NOT IN (TABLE foreign_shards)
          ORDER BY since DESC, liker DESC LIMIT q.most) AS page
) AS list

-- name: list_liked
SELECT ordinal, q.most, list.*
FROM unnest($1, $2, $3, $4) WITH ORDINALITY AS q(liker, since, post, most, ordinal),
LATERAL (
    SELECT string_agg(int8send(post), ''), min(since)
    FROM (SELECT post, since FROM likes
          WHERE liker = q.liker AND -since < 0 AND (since, post) <= (q.since, q.post)
          ORDER BY since DESC, post DESC LIMIT q.most + 1) AS page
) AS list

-- name: move_reactions
SELECT move_reactions($1, $2)

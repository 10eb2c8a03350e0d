-- name: commit_likes
SELECT * FROM commit_likes($1, $2, $3, $4)

-- name: import_likes
SELECT * FROM commit_likes($1, $2, $3, $5, sinces => $4)

-- name: load_counts
SELECT ordinal, total.*
FROM unnest($1) WITH ORDINALITY AS q(post, ordinal),
LATERAL (SELECT sum(likes)::int8, sum(replies)::int8, sum(reposts)::int8 FROM counts
         WHERE counts.post = q.post AND shard NOT IN (TABLE foreign_shards)) AS total

-- name: load_reactions
SELECT ordinal,
       (SELECT since > 0 FROM likes WHERE (shard, liker, post) = (shard_of(q.actor), q.actor, q.post)),
       find_repost(q.actor, q.post)
FROM unnest($1, $2) WITH ORDINALITY AS q(actor, post, ordinal)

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

-- name: log_changed_counts
SELECT log_changed_counts()

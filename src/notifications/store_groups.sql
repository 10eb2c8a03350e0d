-- name: list_groups
SELECT ordinal, position, group_id, type, subject, actors[1],
       (SELECT string_agg(int8send(position) || int8send(since) || boolsend(is_read), '' ORDER BY position DESC)
        FROM notices WHERE group_id = listed.group_id AND position > q.kept_after AND position < q.kept_before)
FROM unnest($1, $2, $3, $4, $5, $6, $7)
    WITH ORDINALITY AS q(recipient, after, before, kept_after, kept_before, most, types, ordinal),
LATERAL (SELECT * FROM notices
         WHERE (shard, recipient) = (shard_of(q.recipient), q.recipient) AND position > q.after AND position < q.before
           AND (q.types IS NULL OR type = ANY (q.types::int8[]))
         ORDER BY position DESC LIMIT q.most) AS listed

-- name: load_groups
SELECT ordinal, found.*
FROM unnest($1, $2, $3) WITH ORDINALITY AS q(recipient, id, kept_after, ordinal),
LATERAL (SELECT max(position), group_id, min(type), min(subject), min(actors[1]),
                string_agg(int8send(position) || int8send(since) || boolsend(is_read), '' ORDER BY position DESC)
         FROM notices WHERE group_id = q.id AND position > q.kept_after AND recipient + 0 = q.recipient
         GROUP BY group_id) AS found

-- name: list_members
-- This and the next make a statement around each of the lists of members below.
SELECT ordinal, q.most, (
    SELECT string_agg(int8send(since) || int8send(actor) || boolsend(is_private), '')
    FROM (

-- name: list_members_end
    LIMIT q.most) AS found(since, actor, is_private))
FROM unnest($1, $2, $3, $4, $5) WITH ORDINALITY AS q(owner, subject, since, actor, most, ordinal)

-- name: likers
SELECT since, liker, false FROM likes
WHERE post = q.subject AND since > 0 AND (since, liker) <= (q.since, q.actor)
  AND shard_of(liker) NOT IN (TABLE foreign_shards)
ORDER BY since DESC, liker DESC

-- name: reactors
-- A user who has given several kinds is listed with the latest.
SELECT since, owner, false FROM entries AS given
WHERE target = q.subject AND collection - :COLLECTION_REACTIONS = 0 AND since * 1 > 0
  AND (since, owner) <= (q.since, q.actor) AND shard_of(owner) NOT IN (TABLE foreign_shards)
  AND NOT EXISTS (
      SELECT FROM entries WHERE (shard, owner, target) = (given.shard, given.owner, given.target)
        AND since + 0 > 0 AND collection + 0 >= :COLLECTION_BOOKMARKS AND collection + 0 = :COLLECTION_REACTIONS
        AND since + 0 > given.since OFFSET 0)
ORDER BY since DESC, owner DESC

-- name: reposters
SELECT id, author, coalesce((SELECT private FROM users WHERE (shard, number) = (repost.shard, author)), false)
FROM author_posts AS repost
WHERE repost_of = q.subject AND -plain::int4 < 0 AND (id, author) <= (q.since, q.actor)
  AND coalesce(hiding, 0) <= 0 AND NOT (limited OR unlisted) AND shard_of(author) NOT IN (TABLE foreign_shards)
  AND id = find_repost(author, repost_of)
ORDER BY id DESC, author DESC

-- name: followers_of_day
SELECT followed, other, false FROM relations
WHERE (shard, owner) = (shard_of(q.owner), q.owner)
  AND followed + 0 > 0 AND followed % :ID_NODES < :ID_FIRST_IMPORT_NODE
  AND followed >= id_at(q.subject * :DAY_MS)
  AND (followed, other) <= (least(q.since, id_at((q.subject + 1) * :DAY_MS) - 1), q.actor)
ORDER BY followed DESC, other DESC

-- name: requester
-- It is sent to the server of the one who asks, who is the owner here.
SELECT since, owner, false FROM entries
WHERE (shard, owner, collection, tag, target) = (shard_of(q.owner), q.owner, :COLLECTION_FOLLOW_REQUESTS, 0, q.subject)
  AND sign(since) = 1 AND (since, owner) <= (q.since, q.actor)

-- name: actors_of_app
SELECT id, actor, false FROM app_notifications AS sent
WHERE type + 1 > 0 AND subject = q.subject AND (id, actor) <= (q.since, q.actor)
  AND NOT EXISTS (SELECT FROM app_notifications
                  WHERE actor + 0 <> 0 AND (actor, subject) = (sent.actor, sent.subject) AND id > sent.id OFFSET 0)
ORDER BY id DESC, actor DESC

-- name: probe_likers
SELECT (SELECT sum(likes)::int8 FROM counts WHERE post = $1 AND shard NOT IN (TABLE foreign_shards)),
       string_agg(int8send(since) || int8send(liker) || boolsend(NOT is_counted(liker, post)), '')
FROM unnest($2) AS q(wanted),
LATERAL (SELECT * FROM likes WHERE (shard, liker, post) = (shard_of(wanted), wanted, $1) OFFSET 0) AS found
WHERE since > 0 AND shard NOT IN (TABLE foreign_shards)

-- name: load_app_rows
SELECT ordinal, found.*
FROM unnest($1, $2) WITH ORDINALITY AS q(recipient, id, ordinal),
LATERAL (SELECT id, actor, type_name, key, data FROM app_notifications
         WHERE (shard, recipient) = (shard_of(q.recipient), q.recipient) AND id >= q.id
         ORDER BY id LIMIT 1) AS found

-- Every feed and rule as plain SQL, for SQLite. test_model_feeds.py compares feedd with it.

-- name: tables
CREATE TABLE users (name PRIMARY KEY, private DEFAULT 0, suspended DEFAULT 0);
CREATE TABLE groups (name PRIMARY KEY, private DEFAULT 0);
CREATE TABLE posts (id INTEGER PRIMARY KEY, author, text, reply_to, root, repost_of, audience, comment,
                    grp, policy, deleted DEFAULT 0, hidden DEFAULT 0, detached DEFAULT 0);
CREATE TABLE topics (post, topic);
CREATE TABLE mentions (post, user);

-- Each is what a user has chosen.
CREATE TABLE follows (user, target, UNIQUE (user, target));
CREATE TABLE mutes (user, target, UNIQUE (user, target));
CREATE TABLE blocks (user, target, UNIQUE (user, target));
CREATE TABLE memberships (user, target, UNIQUE (user, target));
CREATE TABLE topic_follows (user, target, UNIQUE (user, target));
CREATE TABLE list_members (user, target, UNIQUE (user, target));
CREATE TABLE muted_words (user, target, UNIQUE (user, target));
CREATE TABLE bookmarks (user, target, UNIQUE (user, target));
CREATE TABLE hearts (user, target, UNIQUE (user, target));
CREATE TABLE likes (user, target, UNIQUE (user, target));
CREATE TABLE muted_threads (user, target, UNIQUE (user, target));

-- For notifications. Times are the numbers of steps.
CREATE TABLE began (kind, user, target, step, day, UNIQUE (kind, user, target)); -- a post, or a choice
CREATE TABLE seen (user PRIMARY KEY, step);
CREATE TABLE senders (user, type, senders, UNIQUE (user, type));

CREATE VIEW apart AS SELECT user, target FROM blocks UNION SELECT target, user FROM blocks;
CREATE VIEW shuns AS SELECT * FROM apart UNION SELECT * FROM mutes;

CREATE VIEW admitted AS
SELECT viewer.name AS viewer, owner.name AS owner FROM users AS viewer, users AS owner
WHERE NOT owner.private OR viewer = owner OR (viewer, owner) IN follows;

-- By its group, or else by its author's privacy and its audience.
CREATE VIEW reached AS
SELECT name AS viewer, id FROM users, posts
WHERE CASE WHEN grp IS NOT NULL
      THEN NOT (SELECT private FROM groups WHERE groups.name = grp) OR (viewer, grp) IN memberships
      ELSE (viewer, author) IN admitted
           AND (audience = 'public' OR viewer = author OR (id, viewer) IN mentions
                OR (audience = 'followers' AND (viewer, author) IN follows)) END;

CREATE VIEW sees_alone AS
SELECT viewer.name AS viewer, post.id
FROM users AS viewer, posts AS post JOIN users AS writer ON writer.name = post.author
LEFT JOIN posts AS parent ON parent.id = post.reply_to
WHERE NOT post.deleted AND NOT post.hidden AND NOT writer.suspended
  AND (viewer = post.author
       OR ((viewer, post.author) NOT IN apart AND (viewer, post.root) IN reached
           AND CASE WHEN post.comment THEN NOT post.detached
               ELSE (viewer, post.id) IN reached
                    AND (post.grp IS NOT NULL OR parent.id IS NULL OR (viewer, parent.author) IN admitted)
               END));

CREATE VIEW sees AS
SELECT viewer, id FROM sees_alone JOIN posts USING (id)
WHERE text <> '' OR (viewer, repost_of) IN sees_alone;

CREATE VIEW unmuted AS
SELECT name AS viewer, id FROM users, posts
WHERE viewer = author
   OR ((viewer, author) NOT IN mutes AND (viewer, text) NOT IN muted_words
       AND NOT EXISTS (SELECT 1 FROM topics WHERE post = id AND (viewer, topic) IN muted_words));

CREATE VIEW wanted_alone AS
SELECT viewer, post.id FROM unmuted JOIN posts AS post USING (id)
LEFT JOIN posts AS parent ON parent.id = post.reply_to
WHERE viewer = post.author OR parent.id IS NULL OR (viewer, parent.author) NOT IN shuns;

-- What a feed of many authors can show each viewer.
CREATE VIEW offered AS
SELECT viewer, posts.* FROM sees JOIN posts USING (id)
WHERE (viewer, id) IN wanted_alone AND (text <> '' OR (viewer, repost_of) IN wanted_alone);

CREATE VIEW public AS
SELECT post.id FROM posts AS post
WHERE NOT EXISTS (SELECT 1 FROM posts JOIN users ON name = author
                  WHERE id IN (post.id, post.root) AND (private OR audience <> 'public' OR grp IS NOT NULL));

CREATE VIEW welcome AS
SELECT viewer, post.id FROM sees JOIN posts AS post USING (id)
WHERE (viewer, post.id) IN unmuted
  AND (viewer = post.author
       OR NOT EXISTS (SELECT 1 FROM posts WHERE id IN (post.reply_to, post.root)
                        AND (author, post.author) IN blocks));

CREATE VIEW in_thread AS SELECT viewer, id FROM welcome JOIN posts USING (id) WHERE NOT detached;

-- name: home
SELECT id FROM offered
WHERE viewer = :viewer AND NOT comment
  AND CASE WHEN grp IS NOT NULL THEN (viewer, grp) IN memberships
      ELSE viewer = author OR (viewer, author) IN follows
           OR (id IN public AND EXISTS (SELECT 1 FROM topics WHERE post = id AND (viewer, topic) IN topic_follows))
      END
ORDER BY id DESC

-- name: public
SELECT id FROM offered WHERE viewer = :viewer AND id IN public AND reply_to IS NULL AND text <> '' ORDER BY id DESC

-- name: topic
SELECT id FROM offered WHERE viewer = :viewer AND id IN public AND NOT comment AND (id, :name) IN topics
ORDER BY id DESC

-- name: group
SELECT id FROM offered WHERE viewer = :viewer AND grp = :name AND NOT comment ORDER BY id DESC

-- name: list
SELECT id FROM offered WHERE viewer = :viewer AND grp IS NULL AND NOT comment AND (viewer, author) IN list_members
ORDER BY id DESC

-- name: quotes
SELECT id FROM offered WHERE viewer = :viewer AND repost_of = :name AND text <> '' AND NOT comment ORDER BY id DESC

-- name: author
SELECT id FROM sees JOIN posts USING (id) WHERE viewer = :viewer AND author = :name AND grp IS NULL AND NOT comment
ORDER BY id DESC

-- name: replies
SELECT id FROM in_thread JOIN posts USING (id) WHERE viewer = :viewer AND reply_to = :name ORDER BY id DESC

-- name: bookmarks
SELECT target FROM bookmarks WHERE user = :viewer AND (user, target) IN sees ORDER BY rowid DESC

-- name: thread
WITH RECURSIVE tree (id, depth, path) AS (
    SELECT :name, 0, ''
    UNION ALL
    SELECT posts.id, depth + 1, path || posts.id FROM tree JOIN posts ON reply_to = tree.id AND NOT detached
), judged AS (SELECT *, (:viewer, id) IN in_thread AS shown FROM tree WHERE depth > 0)
SELECT id, depth, shown FROM judged
WHERE EXISTS (SELECT 1 FROM judged AS below WHERE below.shown AND below.path LIKE judged.path || '%')
ORDER BY path

-- name: may_reply
SELECT NOT EXISTS (
    SELECT 1 FROM posts
    WHERE id IN (:name, (SELECT root FROM posts WHERE id = :name)) AND NOT deleted AND author <> :viewer
      AND policy <> 'everyone'
      AND (policy = 'nobody'
           OR ((id, :viewer) NOT IN mentions AND NOT (policy = 'followers' AND (:viewer, author) IN follows))))

-- name: counts
WITH counted AS (SELECT posts.* FROM posts JOIN users ON name = author
                 WHERE audience = 'public' AND NOT (deleted OR hidden OR suspended))
SELECT (SELECT count(*) FROM counted WHERE reply_to = :name AND NOT detached),
       (SELECT count(*) FROM counted WHERE repost_of = :name),
       (SELECT count(*) FROM hearts JOIN users ON name = user WHERE target = :name AND NOT suspended)

-- name: notifications
-- The members of each, latest first.
WITH written AS (
    SELECT post.*, step, parent.author AS answered, original.author AS reposted
    FROM began JOIN posts AS post ON kind = 'posts' AND post.id = target
    LEFT JOIN posts AS parent ON parent.id = post.reply_to
    LEFT JOIN posts AS original ON original.id = post.repost_of
), members (type, subject, actor, step) AS (
    SELECT iif(kind = 'likes', 'like', 'reaction'), id, user, step FROM began JOIN posts ON id = target
    WHERE kind IN ('likes', 'hearts') AND author = :viewer
    UNION ALL
    SELECT 'repost', repost_of, author, step FROM written
    WHERE text = '' AND reposted = :viewer AND NOT (deleted OR hidden) AND (:viewer, author) IN admitted
    UNION ALL
    SELECT CASE :viewer WHEN answered THEN 'reply' WHEN reposted THEN 'quote' ELSE 'mention' END, id, author, step
    FROM written WHERE text <> '' AND (:viewer IN (answered, reposted) OR (id, :viewer) IN mentions)
    UNION ALL
    SELECT 'follow', day, user, step FROM began WHERE kind = 'follows' AND target = :viewer AND (user, target) IN follows
), heard AS MATERIALIZED (
    SELECT id FROM welcome JOIN posts AS post USING (id)
    WHERE viewer = :viewer AND (viewer, root) NOT IN muted_threads AND NOT EXISTS (
        SELECT 1 FROM posts WHERE id = post.repost_of AND (viewer, root) IN muted_threads
          AND (viewer, id) IN sees_alone AND (viewer, id) IN unmuted)
)
SELECT type, subject, actor, members.step <= coalesce((SELECT step FROM seen WHERE user = :viewer), 0)
FROM members JOIN users ON name = actor
WHERE actor <> :viewer AND NOT suspended AND (:viewer, actor) NOT IN shuns AND (type = 'follow' OR subject IN heard)
  AND CASE (SELECT senders FROM senders WHERE (user, senders.type) = (:viewer, members.type))
      WHEN 'nobody' THEN 0 WHEN 'following' THEN (:viewer, actor) IN follows ELSE 1 END
ORDER BY step DESC

-- Adds what a post can have besides its text, the feeds that it can be in besides its author's, and
-- what users choose besides likes and relations. No row is rewritten.

-- name: migration_9
ALTER TABLE users ADD data text; -- a JSON object. A group has a row here too; see feed/source.h
ALTER TABLE relations ADD mute_until_ms int8;
ALTER TABLE outbox ADD traits text;
ALTER TABLE posts ADD traits jsonb,     -- see feed/traits.h
                  ADD meta text,        -- a JSON object
                  ADD root int8,        -- the thread's first post
                  ADD is_restricted bool; -- by that post's audience or group

-- A comment and a post in a group are unlisted. A reply that is detached loses its reply_to here.
ALTER TABLE author_posts ADD unlisted bool NOT NULL DEFAULT false,
                         ADD expires_ms int8,
                         ADD limited bool NOT NULL DEFAULT false; -- by its audience, and so in no count

-- Packed as further entries: kind, source, post ...
ALTER TABLE changes ADD sources bytea;

-- A statement is planned once, perhaps while its table is so small that any index would do. So each
-- partial index below spells its condition in a way of its own, and fits only the statements that
-- spell it so.

-- The posts of each topic and group, in their authors' shards. A deleted post has no row.
CREATE TABLE source_posts (
    source int8 NOT NULL,
    id     int8 NOT NULL,
    author int8 NOT NULL,
    shard  int2 NOT NULL,
    PRIMARY KEY (shard, id, source)
);
CREATE INDEX source_posts_of_source ON source_posts (source, id) INCLUDE (author) WHERE source + 0 <> 0;
CREATE INDEX source_posts_newest ON source_posts (id) INCLUDE (source, author) WHERE source <> 0;

-- See feed/entry.h. `since` is the id at which an entry began, or 0 once it has ended.
CREATE TABLE entries (
    owner      int8 NOT NULL,
    collection int8 NOT NULL,
    tag        int8 NOT NULL,
    target     int8 NOT NULL,
    since      int8 NOT NULL,
    until_ms   int8,
    shard      int2 NOT NULL,
    name       text,
    PRIMARY KEY (shard, owner, collection, tag, target)
);
CREATE INDEX entries_newest ON entries (shard, owner, collection, tag, since, target) WHERE since > 0;
CREATE INDEX entries_of_target ON entries (target, collection, tag, since, owner) WHERE -since < 0;
CREATE INDEX entries_on_posts ON entries (shard, owner, target)
    WHERE since + 0 > 0 AND collection + 0 >= :COLLECTION_BOOKMARKS;
CREATE INDEX entries_lapsing ON entries (until_ms) WHERE until_ms IS NOT NULL;

-- As `counts`, for reactions and votes.
CREATE TABLE tallies (
    post  int8 NOT NULL,
    tag   int8 NOT NULL,
    count int8 NOT NULL,
    shard int2 NOT NULL,
    PRIMARY KEY (shard, post, tag)
) WITH (fillfactor = 70);
CREATE INDEX tallies_of_post ON tallies (post);

-- The first version of the stored format. Every server has every table.
--
-- A "user", "author" or "owner" is a user's number, and their "name" is the app's id for them.
-- Times of events are ids (see feed/id.h), so they are in commit order on their server.

-- name: migration_1
CREATE SCHEMA feedd;
SET LOCAL search_path = feedd;

-- Tables that belong to the server, and stay when shards move. ------------------------------------

-- One row.
CREATE TABLE server (
    cluster        int8 NOT NULL DEFAULT 0, -- 0 until `feedctl migrate` has joined it to one
    node           int2 NOT NULL DEFAULT 0,
    schema_version int4 NOT NULL,
    map_version    int8 NOT NULL DEFAULT 0, -- of the last move that took or gave shards here
    log_floor      int8 NOT NULL DEFAULT 0, -- `changes` is complete above this position
    log_expired    int8 NOT NULL DEFAULT 0, -- and may be dropped up to this one
    noted_clock    int8 NOT NULL DEFAULT 0, -- the next value of log_expired
    noted_at       timestamptz NOT NULL DEFAULT now()
);
INSERT INTO server (schema_version) VALUES (1);

-- One row: the last id minted here. It starts as the server's node number.
CREATE TABLE clock (last int8 NOT NULL) WITH (fillfactor = 10);

CREATE TABLE owned_shards (shard int2 PRIMARY KEY);

-- Shards that have rows here but another owner: they are arriving, or have left.
CREATE TABLE guest_shards (shard int2 PRIMARY KEY);

-- A move sends these after its shards' changes. Once one has arrived, so has all before it.
CREATE TABLE move_marks (mark int8 PRIMARY KEY);

-- Commits whose later steps are not all done.
CREATE TABLE outbox (
    id             int8 PRIMARY KEY,
    actor          int8 NOT NULL,
    subject        int8,                    -- the deleted post, or the other user of a relation
    due_at         timestamptz NOT NULL DEFAULT now() + interval '2 seconds', -- for the relay
    turn           int4 NOT NULL DEFAULT 0, -- counts claims; a job is good for one turn
    attempts       int4 NOT NULL DEFAULT 0, -- claims by the relay since the last progress
    kind           int2 NOT NULL,           -- see enum outbox_kind
    marked         bool NOT NULL DEFAULT false, -- its users' timelines are not to be trusted
    -- A post, and how far its fan-out has come.
    push           bool NOT NULL DEFAULT false,
    next_since    int8,
    next_follower  int8,
    request_id     text,
    key            text,
    text           text,
    data           text,
    reply_to       int8,
    repost_of      int8,
    -- A relation: the actor's side, as it was committed.
    following      int8,
    blocking       int8,
    last_block     int8,
    actor_name     text,
    subject_name   text
) WITH (fillfactor = 50, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000,
        vacuum_truncate = false);
CREATE INDEX outbox_marked ON outbox (id) WHERE marked;

-- What processes must learn to keep their caches true. Kept for a minute or two.
CREATE TABLE changes (
    position int8 PRIMARY KEY,
    kind     int8 NOT NULL, -- see enum change_kind, which also says what the other two hold
    post     int8 NOT NULL,
    author   int8 NOT NULL
) WITH (vacuum_truncate = false);
CREATE INDEX changes_of_bodies ON changes (position) WHERE kind = :CHANGE_BODY;

-- Posts whose counts have changed, on their way to `changes`. A like adds its row without the clock.
CREATE TABLE recounts (
    serial   int8 GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    noted_at timestamptz NOT NULL DEFAULT now(),
    posts    int8[] NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000,
        vacuum_truncate = false);

-- Tables in the shard of a user. ------------------------------------------------------------------

CREATE TABLE users (
    number    int8 NOT NULL,
    followers int8 NOT NULL DEFAULT 0,
    following int8 NOT NULL DEFAULT 0,
    posts     int8 NOT NULL DEFAULT 0,
    muting    int4 NOT NULL DEFAULT 0,
    blocking  int4 NOT NULL DEFAULT 0,
    shard     int2 NOT NULL,
    name      text,        -- NULL once the user is erased
    state     int2,        -- see enum user_state; this and `private` are NULL until they are stated
    private   bool,
    erased_at int8,        -- when the last erasure began, and then when it ended
    erase_due timestamptz, -- for its next step
    PRIMARY KEY (shard, number)
) WITH (fillfactor = 80);
CREATE INDEX users_hidden ON users (state) WHERE state IN (:USER_SUSPENDED, :USER_ERASING);

-- The owner's side of a relation, and a mirror of the other's. Each flag is NULL if it was never
-- stated, 0 if it was ended, and otherwise the id at which it began. An import fills in only what
-- was never stated, so it cannot undo what a user has done.
CREATE TABLE relations (
    owner             int8 NOT NULL,
    other             int8 NOT NULL,
    following         int8,
    muting            int8,
    blocking          int8,
    last_block        int8,
    version           int8,
    followed          int8, -- the other's `following`
    blocked           int8, -- the other's `blocking`
    mirror_last_block int8,
    mirror_version    int8,
    shard             int2 NOT NULL,
    PRIMARY KEY (shard, owner, other)
);
CREATE INDEX relations_followers ON relations (shard, owner, followed, other) WHERE followed > 0;
-- Keeps a celebrity's own few relations apart from their millions of followers.
CREATE INDEX relations_own ON relations (shard, owner)
    WHERE following > 0 OR muting > 0 OR blocking > 0 OR blocked > 0;

-- The author index. A deleted post has no row.
CREATE TABLE author_posts (
    author    int8 NOT NULL,
    id        int8 NOT NULL,
    shard     int2 NOT NULL,
    pulled    bool NOT NULL DEFAULT false,
    plain     bool NOT NULL DEFAULT false, -- a repost with nothing of its own
    reply_to  int8,
    repost_of int8,
    PRIMARY KEY (shard, author, id)
);
CREATE INDEX author_posts_pulled ON author_posts (id) INCLUDE (author) WHERE pulled;
CREATE INDEX author_posts_replies ON author_posts (reply_to, id) INCLUDE (shard)
    WHERE reply_to IS NOT NULL;
CREATE INDEX author_posts_reposts ON author_posts (shard, author, repost_of, id) WHERE plain;

-- The app's own keys, kept for good. A key is deleted if its post is not in the author index.
-- An imported post without a key gets one that starts with a space, which the app's cannot.
CREATE TABLE post_keys (
    author int8 NOT NULL,
    post   int8 NOT NULL, -- 0 for a key that was deleted before it was used
    shard  int2 NOT NULL,
    key    text COLLATE "C" NOT NULL,
    PRIMARY KEY (shard, author, key)
);

CREATE TABLE idempotency (
    author      int8 NOT NULL,
    post        int8 NOT NULL,
    fingerprint int8 NOT NULL,
    used_at     timestamptz NOT NULL DEFAULT now(),
    shard       int2 NOT NULL,
    created     bool NOT NULL, -- false if the request found its post by the app's key
    key         text COLLATE "C" NOT NULL,
    PRIMARY KEY (shard, author, key)
);
CREATE INDEX idempotency_age ON idempotency (used_at);

-- `since` is in microseconds since 1970 while the like stands, and 0 or less once it has ended.
CREATE TABLE likes (
    liker int8 NOT NULL,
    post  int8 NOT NULL,
    since int8 NOT NULL,
    shard int2 NOT NULL,
    PRIMARY KEY (shard, liker, post)
);
CREATE INDEX likes_of_post ON likes (post, since, liker) WHERE since > 0;

-- What the users of one shard add to a post's counts. It changes in the commit of their like, reply
-- or repost, so a hot post's load is spread over every shard, and the sum is always exact.
CREATE TABLE counts (
    post    int8 NOT NULL,
    likes   int8 NOT NULL DEFAULT 0,
    replies int8 NOT NULL DEFAULT 0,
    reposts int8 NOT NULL DEFAULT 0,
    shard   int2 NOT NULL,
    PRIMARY KEY (shard, post)
) WITH (fillfactor = 70);
CREATE INDEX counts_of_post ON counts (post);

CREATE TABLE markers (
    owner     int8 NOT NULL,
    last_read int8 NOT NULL,
    shard     int2 NOT NULL,
    PRIMARY KEY (shard, owner)
) WITH (fillfactor = 70);

-- Tables in the shard of a post. ------------------------------------------------------------------

-- A deleted post keeps its id and author, and has no author_name.
CREATE TABLE posts (
    id          int8 NOT NULL,
    author      int8 NOT NULL,
    created_ms  int8,
    edited_ms   int8,
    shard       int2 NOT NULL,
    hidden      bool NOT NULL DEFAULT false,
    counted     bool NOT NULL DEFAULT false, -- set before it gets its first row in `counts`
    author_name text,
    key         text,
    text        text,
    data        text, -- a JSON object
    reply_to    int8,
    repost_of   int8,
    PRIMARY KEY (shard, id)
);

-- Tables that have rows only on the home server, node 0. ------------------------------------------

-- One row.
CREATE TABLE cluster (
    id          int8 NOT NULL,  -- random; every server's `cluster`
    hash_key    bytea NOT NULL, -- 16 random bytes, from which users' numbers follow
    epoch       int8 NOT NULL,  -- random; drawing another voids every timeline
    roll_call   int8 NOT NULL DEFAULT 0, -- raised to ask every process to catch up and say so
    map_version int8 NOT NULL DEFAULT 1  -- of `servers` and `shard_map`; later ones are ids
);

-- A node number is never given twice.
CREATE TABLE servers (
    node     int2 PRIMARY KEY,
    name     text NOT NULL,
    conninfo text, -- from `feedctl shard add`; a line of [servers] takes its place
    weight   int4 NOT NULL DEFAULT 1,
    joined   bool NOT NULL DEFAULT false, -- it has taken its shards, and may hold data
    retired  bool NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX servers_name ON servers (name) WHERE NOT retired;

CREATE TABLE shard_map (
    shard int2 PRIMARY KEY,
    node  int2 NOT NULL REFERENCES servers
);

-- The move that has begun and is not yet cleared away. One row at most.
CREATE TABLE move (
    version      int8 NOT NULL, -- what the map's will be
    source       int2 NOT NULL REFERENCES servers,
    target       int2 NOT NULL REFERENCES servers,
    shards       int8[] NOT NULL,
    subscription int8 -- its oid on the target, after which PostgreSQL names slots on the source
);
CREATE UNIQUE INDEX move_alone ON move ((true));

-- The live settings are those of the highest version.
CREATE TABLE settings (
    version    int8 PRIMARY KEY,
    changed_at timestamptz NOT NULL DEFAULT now(),
    changed_by text NOT NULL,
    action     text NOT NULL,
    live       jsonb NOT NULL, -- the values in force
    file       jsonb NOT NULL  -- what the file said at the last reload
);

-- Each process reports about once a second.
CREATE TABLE processes (
    id               int8 PRIMARY KEY,
    role             text NOT NULL,
    host             text NOT NULL,
    pid              int8 NOT NULL,
    version          text NOT NULL,
    url              text,           -- of its API
    fingerprints     jsonb NOT NULL, -- of the settings that it started with
    started_at       timestamptz NOT NULL DEFAULT now(),
    seen_at          timestamptz NOT NULL DEFAULT now(),
    settings_version int8 NOT NULL,
    settled          int8 NOT NULL,
    roll_call        int8 NOT NULL, -- it has heard from every server since this one was raised
    -- What it has served lately (see feed/traffic.h).
    recent_ms        int8 NOT NULL DEFAULT 0,
    recent_pages     int8 NOT NULL DEFAULT 0,
    recent_posts     int8 NOT NULL DEFAULT 0,
    shard_calls      int4[] -- to each shard, in a minute
) WITH (fillfactor = 20);

-- How many of each millisecond's ids imports have taken.
CREATE TABLE import_places (
    unix_ms int8 PRIMARY KEY,
    taken   int8 NOT NULL
);

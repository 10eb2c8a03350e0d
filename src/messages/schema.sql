-- See message.h for the idea. Each further index spells its first column in a way of its own, so
-- that a statement can use no other, however small the table was when it was planned.

-- name: messages_migration
-- These four are in the shard of the conversation.
CREATE TABLE conversations (
    id          int8 NOT NULL,
    last_seq    int8 NOT NULL,
    version     int8 NOT NULL,
    activity    int8 NOT NULL, -- the id of its start or of its latest message
    described   int8 NOT NULL, -- the version at which it began, or its data or members changed
    owner       int8,
    fingerprint int8 NOT NULL, -- of the request that began it
    tallied     int8 NOT NULL, -- the messages below this seq are in message_tallies
    shard       int2 NOT NULL,
    members     int8[] NOT NULL,
    writers     int8[] NOT NULL DEFAULT '{}', -- of a pair, those who have written
    data        text,
    PRIMARY KEY (shard, id)
) WITH (fillfactor = 60);

CREATE TABLE conversation_members (
    conversation int8 NOT NULL,
    member       int8 NOT NULL,
    first_joined int8 NOT NULL, -- these four are versions
    rejoined     int8 NOT NULL DEFAULT 0,
    left_at      int8,
    marked_at    int8 NOT NULL DEFAULT 0,
    delivered    int8 NOT NULL DEFAULT 0,
    read         int8 NOT NULL DEFAULT 0,
    read_in_secret int8 NOT NULL DEFAULT 0, -- during a block, when no receipt may show
    erased_to    int8 NOT NULL DEFAULT 0, -- the seq that their erasure has reached
    shard        int2 NOT NULL,
    name         text NOT NULL,
    spans        int8multirange NOT NULL, -- of the seqs that were sent while they belonged
    PRIMARY KEY (shard, conversation, member)
) WITH (fillfactor = 80);
CREATE INDEX conversation_members_by_user ON conversation_members ((member + 0));

-- A seq without a row counts as deleted. Only an import leaves such gaps.
CREATE TABLE messages (
    conversation int8 NOT NULL,
    seq          int8 NOT NULL,
    version      int8 NOT NULL,
    author       int8,
    created_ms   int8,
    edited_ms    int8,
    fingerprint  int8,
    shard        int2 NOT NULL,
    has_left     bool,
    author_name  text,
    key          text COLLATE "C",
    text         text,
    data         text,
    attachments  text,
    subject      text,
    PRIMARY KEY (shard, conversation, seq)
);
CREATE INDEX messages_changed ON messages ((conversation + 0), version);
CREATE UNIQUE INDEX messages_by_key ON messages (key, (conversation * 1), author) WHERE key IS NOT NULL;

-- How many messages an author has among the `size` seqs from `start` on.
CREATE TABLE message_tallies (
    conversation int8 NOT NULL,
    start        int8 NOT NULL,
    author       int8 NOT NULL,
    size         int4 NOT NULL,
    count        int4 NOT NULL,
    shard        int2 NOT NULL,
    PRIMARY KEY (shard, conversation, size, start, author)
);

-- These three are in the shard of a user.
CREATE TABLE inbox_conversations (
    owner        int8 NOT NULL,
    conversation int8 NOT NULL,
    changed      int8 NOT NULL, -- the latest version that has been delivered
    activity     int8 NOT NULL, -- 0 once they have left
    partner      int8,          -- in a pair
    shard        int2 NOT NULL,
    PRIMARY KEY (shard, owner, conversation)
) WITH (autovacuum_vacuum_scale_factor = 0.05);
CREATE INDEX inbox_conversations_latest ON inbox_conversations ((owner + 0), activity, conversation) WHERE activity > 0;
CREATE INDEX inbox_conversations_changed ON inbox_conversations ((owner * 1), changed);

CREATE TABLE message_settings (
    owner          int8 NOT NULL,
    open_to        int8,
    day            int8 NOT NULL DEFAULT 0,
    spent          int8 NOT NULL DEFAULT 0, -- of that day's quota
    shard          int2 NOT NULL,
    shows_presence bool,
    PRIMARY KEY (shard, owner)
);

-- See renew.h.
CREATE TABLE pending_renewals (
    author       int8 NOT NULL,
    since        int8 NOT NULL,
    conversation int8 NOT NULL DEFAULT 0, -- these two say how far it has come
    seq          int8 NOT NULL DEFAULT 0,
    due_at       timestamptz NOT NULL,
    shard        int2 NOT NULL,
    PRIMARY KEY (shard, author)
);

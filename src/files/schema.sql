-- See file.h for the idea. Each further index spells its first column in a way of its own, so that
-- a statement can use no other, however small the table was when it was planned.

-- name: files_migration
-- All but the last are in the shard of a user. A deleted file keeps its path, and goes on from its
-- version if that is saved again.
CREATE TABLE files (
    owner       int8 NOT NULL,
    id          int8 NOT NULL,
    version     int8 NOT NULL,
    changed     int8 NOT NULL, -- the id of a commit
    conflict_of int8,
    shard       int2 NOT NULL,
    is_deleted  bool NOT NULL,
    path        text COLLATE "C" NOT NULL,
    PRIMARY KEY (shard, owner, id)
);
CREATE UNIQUE INDEX files_by_path ON files (path, (owner * 1));
CREATE INDEX files_changed ON files ((owner + 0), changed);

CREATE TABLE file_contents (
    owner       int8 NOT NULL,
    file        int8 NOT NULL,
    version     int8 NOT NULL,
    created     int8 NOT NULL,
    size        int8 NOT NULL,
    retry_key   int8,
    fingerprint int8,
    due_ms      int8, -- for a picture that is pending
    width       int4,
    height      int4,
    shard       int2 NOT NULL,
    view        int2 NOT NULL,
    picture     int2 NOT NULL,
    is_attached bool NOT NULL DEFAULT false,
    is_dropped  bool NOT NULL DEFAULT false, -- it has yet to let go of its chunks
    type        text NOT NULL,
    chunks      bytea NOT NULL,
    PRIMARY KEY (shard, owner, file, version, view)
);
CREATE INDEX file_contents_by_retry_key ON file_contents (retry_key) WHERE retry_key IS NOT NULL;
CREATE INDEX file_contents_due ON file_contents (due_ms) WHERE due_ms IS NOT NULL;
CREATE INDEX file_contents_dropped ON file_contents (created) WHERE is_dropped;

CREATE TABLE user_chunks (
    owner      int8 NOT NULL,
    claim      int8 NOT NULL,
    generation int8,          -- once its bytes are durable
    size       int8 NOT NULL,
    uses       int8 NOT NULL DEFAULT 0,
    due_ms     int8 NOT NULL, -- when it goes, if it has no use
    busy_ms    int8 NOT NULL, -- until when its writers may still write
    writers    int4 NOT NULL,
    shard      int2 NOT NULL,
    hash       bytea NOT NULL,
    head       bytea NOT NULL,
    PRIMARY KEY (shard, owner, hash)
);
CREATE INDEX user_chunks_unused ON user_chunks (due_ms) WHERE uses = 0;

CREATE TABLE file_usage (
    owner int8 NOT NULL,
    bytes int8 NOT NULL,
    shard int2 NOT NULL,
    PRIMARY KEY (shard, owner)
);

-- Chunks that a user has let go of, until their own shard knows it.
CREATE TABLE chunk_releases (
    claim   int8 NOT NULL,
    due_ms  int8 NOT NULL,
    writers int4 NOT NULL,
    shard   int2 NOT NULL,
    hash    bytea NOT NULL,
    PRIMARY KEY (shard, claim)
);
CREATE INDEX chunk_releases_due ON chunk_releases (due_ms);

CREATE TABLE chunk_holders (
    claim      int8 NOT NULL,
    generation int8 NOT NULL,
    shard      int2 NOT NULL,
    is_last    bool NOT NULL DEFAULT false, -- it is released, and its bytes are to be removed
    hash       bytea NOT NULL,
    PRIMARY KEY (shard, hash, claim)
);

-- Random, and drawn anew by each restore. A cursor holds for one era. Without a row, that is 0.
CREATE TABLE file_eras (
    era   int8 NOT NULL,
    shard int2 PRIMARY KEY
);

-- One row, which counts on the home server. See ownership.h.
CREATE TABLE file_lineage (
    number    int8,
    namespace int8, -- these two are those of the instance which has written the mark
    address   int8, -- hashed
    mark      text
);
INSERT INTO file_lineage DEFAULT VALUES;

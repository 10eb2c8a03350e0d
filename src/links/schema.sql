-- See link.h for the idea.

-- name: links_migration
-- These two are in the shard of the code. An erased link keeps its number, so that nobody takes its code.
CREATE TABLE links (
    number     int8 NOT NULL,
    id         int8 NOT NULL, -- of its row in user_links
    owner      int8 NOT NULL,
    created_ms int8 NOT NULL,
    expires_ms int8 NOT NULL,
    shard      int2 NOT NULL,
    state      int2 NOT NULL,
    bucket     int2,          -- of an alias
    code       text NOT NULL,
    url        text NOT NULL,
    PRIMARY KEY (shard, number)
);
CREATE INDEX links_aliases ON links (bucket) WHERE bucket IS NOT NULL;

CREATE TABLE link_clicks (
    number int8 NOT NULL,
    day    int8 NOT NULL, -- since 1970, in UTC
    count  int8 NOT NULL,
    shard  int2 NOT NULL,
    PRIMARY KEY (shard, number, day)
) WITH (fillfactor = 70);

-- In the shard of the owner. A row counts only if the link has its id.
CREATE TABLE user_links (
    owner       int8 NOT NULL,
    id          int8 NOT NULL,
    number      int8 NOT NULL,
    nth_of_day  int8 NOT NULL,
    retry_key   int8,
    fingerprint int8,
    shard       int2 NOT NULL,
    code        text NOT NULL,
    PRIMARY KEY (shard, owner, id)
);
CREATE INDEX user_links_by_retry_key ON user_links (retry_key) WHERE retry_key IS NOT NULL;

-- Only the home server's is used.
CREATE TABLE link_counter (next int8 NOT NULL);
INSERT INTO link_counter VALUES (0);

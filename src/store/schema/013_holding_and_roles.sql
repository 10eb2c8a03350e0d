-- Lets posts be held, suspensions end, and groups have moderators. No row is rewritten.

-- name: migration_13
ALTER TABLE users ADD suspended_until_ms int8;

-- Posts that were held and then released, in their own shards. A client that polled in between has
-- passed the post's id, and finds it here. A deleted post has no row.
CREATE TABLE releases (
    post     int8 NOT NULL,
    position int8 NOT NULL, -- the id of the release
    shard    int2 NOT NULL,
    sources  int8[] NOT NULL, -- of every feed that it may be in
    PRIMARY KEY (shard, post)
);
CREATE INDEX releases_newest ON releases (position) WHERE position > 0;
CREATE INDEX releases_passed ON releases USING gist (int8range(post, position));

-- See feed/role.h. A role that has ended keeps its row, so that no import brings it back.
CREATE TABLE roles (
    owner      int8 NOT NULL,
    in_group   int8 NOT NULL,
    since      int8 NOT NULL,
    role       int8 NOT NULL,
    shard      int2 NOT NULL,
    was_member bool NOT NULL, -- when they were banned
    name       text NOT NULL, -- the group's
    PRIMARY KEY (shard, owner, in_group)
);
CREATE INDEX roles_in_group ON roles (in_group, role, since, owner) WHERE -since < 0;

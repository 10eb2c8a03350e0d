-- Each partial index spells its condition in a way of its own, for the reason that
-- store/schema/009_feeds.sql gives.

-- name: moderation_migration
-- These two are in the shard of the reported post or user.
CREATE TABLE report_items (
    subject   int8 NOT NULL, -- the user, or the post's author
    post      int8 NOT NULL, -- 0 for a user, and below that the key of a part's own thing
    id        int8 NOT NULL,
    position  int8 NOT NULL, -- the id at which it was last opened or closed
    in_group  int8,
    state     int8 NOT NULL,
    count     int8 NOT NULL,
    last_copy int8,          -- a hash, so that a report keeps a copy only after an edit
    shard     int2 NOT NULL,
    about     jsonb NOT NULL, -- the names of its target
    reasons   jsonb NOT NULL,
    copy      text,
    PRIMARY KEY (shard, subject, post)
);
CREATE INDEX report_items_by_id ON report_items (id) WHERE count > 0;
CREATE INDEX report_items_queue ON report_items (state, position) WHERE position + 0 > 0;
CREATE INDEX report_items_of_group ON report_items (in_group, state, position) WHERE in_group + 0 <> 0;
CREATE INDEX report_items_of_subject ON report_items (subject) WHERE subject + 0 <> 0;

CREATE TABLE reports (
    item          int8 NOT NULL,
    id            int8 NOT NULL,
    reporter      int8, -- this, the name and the text go with their erasure
    shard         int2 NOT NULL,
    reporter_name text,
    reason        text NOT NULL,
    text          text,
    copy          text,
    retry_key     text,
    PRIMARY KEY (shard, item, id)
);
CREATE INDEX reports_of_reporter ON reports (reporter, item) WHERE reporter + 0 <> 0;

-- In the shard of the reporter: what they have reported on their last day.
CREATE TABLE report_quotas (
    reporter int8 NOT NULL,
    day      int8 NOT NULL,
    shard    int2 NOT NULL,
    targets  int8[] NOT NULL,
    PRIMARY KEY (shard, reporter)
);

-- In the shard of the commit that it records.
CREATE TABLE moderation_log (
    id         int8 NOT NULL,
    moderator  int8,
    subject    int8 NOT NULL,
    in_group   int8,
    shard      int2 NOT NULL,
    is_erasure bool NOT NULL,
    shown      jsonb NOT NULL,
    PRIMARY KEY (shard, id)
);
CREATE INDEX moderation_log_newest ON moderation_log (id) WHERE id + 0 > 0;
CREATE INDEX moderation_log_of_group ON moderation_log (in_group, id) WHERE in_group + 0 <> 0;
CREATE INDEX moderation_log_of_subject ON moderation_log (subject, id) WHERE subject + 0 <> 0;
CREATE INDEX moderation_log_of_moderator ON moderation_log (moderator) WHERE moderator + 0 <> 0;
CREATE INDEX moderation_log_erasures ON moderation_log (id) WHERE is_erasure::int4 = 1;

-- name: index_of_hidden
posts ((traits -> 'shown' -> 'held' IS NOT NULL), id) WHERE hidden::int4 = 1 AND author_name IS NOT NULL

-- name: index_of_hidden_in_groups
posts (((traits -> 'group')::int8), (traits -> 'shown' -> 'held' IS NOT NULL), id)
WHERE hidden::int4 > 0 AND author_name IS NOT NULL AND traits ? 'group'

-- name: index_of_suspended
users (number) WHERE state - :USER_SUSPENDED = 0

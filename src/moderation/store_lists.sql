-- Each gives the position and the JSON of up to $2 rows, from the position $1 down. $3 has the groups
-- to keep to, and is empty for everything. $4 is the user who asks, and $5 narrows the list.

-- name: list_items
SELECT position, show_item(item) FROM (
    (SELECT position, item FROM report_items AS item
     WHERE cardinality($3) = 0 AND state = $5 AND position <= $1 AND position + 0 > 0 AND subject <> $4
       AND shard NOT IN (TABLE foreign_shards)
     ORDER BY position DESC LIMIT $2)
    UNION ALL
    SELECT newest.* FROM unnest($3) AS wanted,
    LATERAL (SELECT position, item FROM report_items AS item
             WHERE (in_group, state) = (wanted, $5) AND position <= $1 AND in_group + 0 <> 0 AND subject <> $4
               AND shard NOT IN (TABLE foreign_shards)
             ORDER BY position DESC LIMIT $2) AS newest
    ORDER BY 1 DESC LIMIT $2) AS page

-- name: list_reports
-- A group's moderators are its users' neighbours, and do not learn who has reported.
SELECT page.* FROM report_items AS found,
LATERAL (SELECT id, with_copy(jsonb_build_object(
                    'reporter', CASE WHEN cardinality($3) = 0 THEN reporter_name END, 'reason', reason,
                    'text', text, 'created_at', time_of_id(id)), copy)
         FROM reports WHERE (shard, item) = (found.shard, found.id) AND id <= $1
         ORDER BY id DESC LIMIT $2) AS page
WHERE found.id = $5 AND count > 0 AND found.shard NOT IN (TABLE foreign_shards)

-- name: list_own_reports
SELECT item, jsonb_strip_nulls(jsonb_build_object(
           'type', 'report', 'reporter', reporter_name, 'reason', reason, 'text', text,
           'created_at', time_of_id(id))
       || (SELECT about - CASE WHEN post <= 0 THEN '{}' ELSE '{user, group}' END::text[] FROM report_items
           WHERE id = reports.item AND count > 0))::text
FROM reports WHERE reporter = $4 AND reporter + 0 <> 0 AND item <= $1 AND shard NOT IN (TABLE foreign_shards)
ORDER BY item DESC LIMIT $2

-- name: list_log
SELECT id, (shown || jsonb_build_object('id', id::text, 'created_at', time_of_id(id)))::text FROM (
    (SELECT id, shown FROM moderation_log
     WHERE cardinality($3) = 0 AND $5 = 0 AND id <= $1 AND id + 0 > 0
       AND NOT (subject = $4 AND shown ? 'report') AND shard NOT IN (TABLE foreign_shards)
     ORDER BY id DESC LIMIT $2)
    UNION ALL
    (SELECT id, shown FROM moderation_log
     WHERE cardinality($3) = 0 AND subject = $5 AND id <= $1 AND subject + 0 <> 0
       AND NOT (subject = $4 AND shown ? 'report') AND shard NOT IN (TABLE foreign_shards)
     ORDER BY id DESC LIMIT $2)
    UNION ALL
    SELECT newest.* FROM unnest($3) AS wanted,
    LATERAL (SELECT id, shown FROM moderation_log
             WHERE in_group = wanted AND id <= $1 AND in_group + 0 <> 0 AND $5 IN (0, subject)
               AND NOT (subject = $4 AND shown ? 'report') AND shard NOT IN (TABLE foreign_shards)
             ORDER BY id DESC LIMIT $2) AS newest
    ORDER BY 1 DESC LIMIT $2) AS page

-- name: list_hidden_posts
-- $5 says whether they are held.
(SELECT id, NULL FROM posts
 WHERE cardinality($3) = 0 AND (traits -> 'shown' -> 'held' IS NOT NULL) = ($5 > 0) AND id <= $1
   AND hidden::int4 = 1 AND author_name IS NOT NULL AND shard NOT IN (TABLE foreign_shards)
 ORDER BY id DESC LIMIT $2)
UNION ALL
SELECT id, NULL FROM unnest($3) AS wanted,
LATERAL (SELECT id FROM posts
         WHERE (traits -> 'group')::int8 = wanted AND (traits -> 'shown' -> 'held' IS NOT NULL) = ($5 > 0)
           AND id <= $1 AND hidden::int4 > 0 AND author_name IS NOT NULL AND traits ? 'group'
           AND shard NOT IN (TABLE foreign_shards)
         ORDER BY id DESC LIMIT $2) AS newest
ORDER BY 1 DESC LIMIT $2

-- name: list_all_posts
-- A group's comments have a source of their own; see feed/source.h.
SELECT id, NULL FROM local_shards AS own,
LATERAL (SELECT id FROM posts WHERE shard = own.shard AND id <= $1 ORDER BY id DESC LIMIT $2) AS newest
WHERE cardinality($3) = 0
UNION ALL
SELECT id, NULL FROM unnest($3) AS in_group, unnest(ARRAY[in_group, in_group # 1]) AS wanted,
LATERAL (SELECT id FROM source_posts
         WHERE source = wanted AND source + 0 <> 0 AND id <= $1 AND shard_of(author) NOT IN (TABLE foreign_shards)
         ORDER BY id DESC LIMIT $2) AS newest
ORDER BY 1 DESC LIMIT $2

-- name: list_suspended
SELECT number, jsonb_strip_nulls(
           coalesce(latest.shown - '{action, user}'::text[], '{}') || jsonb_build_object(
               'id', name, 'state', 'suspended', 'since', time_of_id(latest.id),
               'until', time_of(suspended_until_ms)))::text
FROM (SELECT number, name, suspended_until_ms FROM users
      WHERE number <= $1 AND state - :USER_SUSPENDED = 0 AND shard NOT IN (TABLE foreign_shards)
      ORDER BY number DESC LIMIT $2) AS page
LEFT JOIN LATERAL (SELECT id, shown FROM moderation_log
                   WHERE subject = number AND subject + 0 <> 0 AND shown ->> 'action' = 'user.suspended'
                   ORDER BY id DESC LIMIT 1) AS latest ON true

-- name: list_erased
-- A user's id is known only until their erasure has ended.
SELECT id, jsonb_strip_nulls(shown - 'action' || jsonb_build_object(
           'id', name, 'state', CASE state WHEN :USER_ERASING THEN 'erasing' ELSE 'erased' END,
           'since', time_of_id(id)))::text
FROM moderation_log AS entry,
LATERAL (SELECT name, state FROM users WHERE (shard, number) = (entry.shard, entry.subject) OFFSET 0) AS account
WHERE is_erasure::int4 = 1 AND id <= $1 AND is_erased(state) AND shard NOT IN (TABLE foreign_shards)
ORDER BY id DESC LIMIT $2

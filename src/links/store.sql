-- name: lease_codes
SELECT lease_codes($1)

-- name: load_link_counter
SELECT next_code() + $1

-- name: reserve_links
SELECT ordinal, reserved.*
FROM unnest($1, $2, $3, $4, $5, $6, $7) WITH ORDINALITY AS q(owner, number, key, digest, quota, name, code, ordinal),
reserve_link(owner, number, key, digest, quota, name, code) AS reserved

-- name: unreserve_links
SELECT unreserve_link(owner, id, only_key > 0) FROM unnest($1, $2, $3) AS q(owner, id, only_key)

-- name: create_links
SELECT ordinal, create_link(number, id, owner, at_ms, until_ms, state, aliased > 0, code, url, clicks::json)
FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) WITH ORDINALITY
    AS q(number, id, owner, at_ms, until_ms, state, aliased, code, url, clicks, ordinal)

-- name: change_links
SELECT ordinal, change_link(number, actor, until_ms, state, url)
FROM unnest($1, $2, $3, $4, $5) WITH ORDINALITY AS q(number, actor, until_ms, state, url, ordinal)

-- name: erase_links
SELECT erase_link(number, id) FROM unnest($1, $2) AS q(number, id)

-- name: load_links
SELECT ordinal, id, owner, created_ms, expires_ms, state, code, url, clicks, coalesce(by_day, '{}')
FROM unnest($1, $2) WITH ORDINALITY AS q(wanted, with_clicks, ordinal),
LATERAL (SELECT * FROM links WHERE (shard, number) = (shard_of(wanted), wanted) OFFSET 0) AS link,
LATERAL (SELECT sum(count)::int8, json_object_agg(to_char(date '1970-01-01' + day::int4, 'YYYY-MM-DD'), count ORDER BY day)::text
         FROM link_clicks WHERE with_clicks > 0 AND (shard, number) = (link.shard, wanted)) AS counted(clicks, by_day)

-- name: list_aliases
SELECT ordinal, (SELECT string_agg(int8send(number), '') FROM links WHERE bucket = wanted)
FROM unnest($1) WITH ORDINALITY AS q(wanted, ordinal)

-- name: list_user_links
SELECT ordinal, (
    SELECT string_agg(int8send(id) || int8send(number), '')
    FROM (SELECT * FROM user_links WHERE (shard, owner) = (shard_of(who), who) AND id < before
          ORDER BY id DESC LIMIT most) AS latest)
FROM unnest($1, $2, $3) WITH ORDINALITY AS q(who, before, most, ordinal)

-- name: add_clicks
SELECT add_clicks($1, $2, $3)

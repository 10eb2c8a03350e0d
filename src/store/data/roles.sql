-- name: change_roles
SELECT ordinal, changed.*
FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9)
    WITH ORDINALITY AS q(whose, of_group, wanted, changer, is_private, most, name, group_name, ruling, ordinal),
change_role(whose, of_group, wanted, changer, is_private > 0, most, name, group_name, ruling::jsonb) AS changed

-- name: import_roles
SELECT ordinal, import_role(whose, of_group, wanted, name)
FROM unnest($1, $2, $3, $4) WITH ORDINALITY AS q(whose, of_group, wanted, name, ordinal)

-- name: load_roles
SELECT ordinal, found.*
FROM unnest($1) WITH ORDINALITY AS q(whose, ordinal),
LATERAL (SELECT in_group, role, name FROM roles
         WHERE (shard, owner) = (shard_of(whose), whose) AND role <> :ROLE_NONE OFFSET 0) AS found

-- name: list_role_owners
SELECT ordinal, list.*
FROM unnest($1, $2, $3, $4, $5) WITH ORDINALITY AS q(in_group, role, since, owner, most, ordinal),
LATERAL (
    SELECT string_agg(int8send(since) || int8send(owner), '')
    FROM (SELECT since, owner FROM roles
          WHERE (in_group, role) = (q.in_group, q.role) AND -since < 0 AND (since, owner) <= (q.since, q.owner)
            AND shard_of(owner) NOT IN (TABLE foreign_shards)
          ORDER BY since DESC, owner DESC LIMIT q.most) AS page
) AS list

-- name: forget_roles
SELECT true WHERE forget_roles($1, $2)

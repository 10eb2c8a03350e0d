-- name: list_lapses
SELECT string_agg(int8send(kind::int8) || int8send(owner) || int8send(target), '')
FROM (SELECT trusted_now_ms()) AS present(ms),
LATERAL (
    (SELECT :LAPSE_POST, author, id FROM author_posts
     WHERE expires_ms <= ms AND shard_of(author) NOT IN (TABLE foreign_shards) ORDER BY expires_ms LIMIT $1)
    UNION ALL
    (SELECT :LAPSE_MUTE, owner, other FROM relations
     WHERE mute_until_ms <= ms AND shard_of(owner) NOT IN (TABLE foreign_shards) ORDER BY mute_until_ms LIMIT $1)
    UNION ALL
    (SELECT :LAPSE_MUTED_WORDS, owner, target FROM entries
     WHERE until_ms <= ms AND shard_of(owner) NOT IN (TABLE foreign_shards) ORDER BY until_ms LIMIT $1)
    UNION ALL
    (SELECT :LAPSE_SUSPENSION, number, 0 FROM users
     WHERE suspended_until_ms <= ms AND shard_of(number) NOT IN (TABLE foreign_shards)
     ORDER BY suspended_until_ms LIMIT $1)
) AS due(kind, owner, target)

-- name: commit_file
SELECT * FROM commit_file($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, decode($12, 'hex'))

-- name: delete_files
SELECT ordinal, delete_file(owner, id, base, version)
FROM unnest($1, $2, $3, $4) WITH ORDINALITY AS q(owner, id, base, version, ordinal)

-- name: list_files
-- A file that is left out still counts against the limit, so that a page costs no more than that.
SELECT ordinal, (SELECT last_id FROM clock), (SELECT era FROM file_eras WHERE shard = shard_of(who)),
       (SELECT bytes FROM file_usage WHERE (shard, owner) = (shard_of(who), who)),
       id, f.version, changed, created, conflict_of,
       CASE WHEN NOT is_deleted OR changed > deleted_after THEN path END, type, size, picture, width, height
FROM unnest($1, $2, $3, $4) WITH ORDINALITY AS q(who, after, deleted_after, most, ordinal)
LEFT JOIN LATERAL (SELECT * FROM files WHERE owner + 0 = who AND changed > after ORDER BY changed LIMIT most) AS f ON true
LEFT JOIN LATERAL (SELECT * FROM file_contents
                   WHERE (shard, owner, file, version, view) = (f.shard, who, f.id, f.version, :VIEW_ORIGINAL)
                     AND NOT is_dropped OFFSET 0) AS content ON true
ORDER BY ordinal, changed

-- name: list_versions
SELECT ordinal, 0, 0, 0, id, content.version, changed, created, conflict_of, path, type, size, picture, width, height
FROM unnest($1, $2, $3, $4) WITH ORDINALITY AS q(who, wanted, last, most, ordinal),
LATERAL (SELECT * FROM files WHERE (shard, owner, id) = (shard_of(who), who, wanted) OFFSET 0) AS f,
LATERAL (SELECT * FROM file_contents
         WHERE (shard, owner, file) = (f.shard, who, wanted) AND version <= last AND view = :VIEW_ORIGINAL
           AND NOT is_dropped
         ORDER BY version DESC LIMIT most) AS content
ORDER BY ordinal, content.version DESC

-- name: list_all_versions
SELECT ordinal, 0, 0, 0, id, content.version, changed, created, conflict_of, path, type, size, picture, width, height
FROM unnest($1, $2, $3, $4) WITH ORDINALITY AS q(who, last_file, last_version, most, ordinal),
LATERAL (SELECT * FROM file_contents
         WHERE (shard, owner) = (shard_of(who), who) AND (file, version) > (last_file, last_version)
           AND view = :VIEW_ORIGINAL AND NOT is_dropped
         ORDER BY file, version LIMIT most) AS content,
LATERAL (SELECT * FROM files WHERE (shard, owner, id) = (content.shard, who, file) OFFSET 0) AS f
ORDER BY ordinal, id, content.version

-- name: load_contents
SELECT ordinal, who, wanted, content.version, view, picture, size, width, height, type, chunks
FROM unnest($1, $2, $3, $4) WITH ORDINALITY AS q(who, wanted, at_version, best, ordinal),
LATERAL (SELECT * FROM files WHERE (shard, owner, id) = (shard_of(who), who, wanted) OFFSET 0) AS f,
LATERAL (SELECT * FROM file_contents
         WHERE (shard, owner, file, version) = (f.shard, who, wanted, coalesce(nullif(at_version, 0), f.version))
           AND view <= best AND NOT is_dropped
         ORDER BY view DESC LIMIT 1) AS content

-- name: attach_versions
SELECT ordinal, attach_version(owner, id, version)
FROM unnest($1, $2, $3) WITH ORDINALITY AS q(owner, id, version, ordinal)

-- name: claim_picture
SELECT owner, file, version, view, picture, size, width, height, type, chunks FROM claim_picture($1)

-- name: finish_pictures
SELECT finish_picture(owner, id, version, state, width, height, ARRAY[clean_type, small_type],
                      ARRAY[decode(clean, 'hex'), decode(small, 'hex')])
FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
    AS q(owner, id, version, state, width, height, clean_type, small_type, clean, small)

-- name: load_lineage
SELECT number, present_mark(), mark, namespace = present_namespace(),
       address = $1, now() > pg_postmaster_start_time() + interval '3 minutes', present_namespace() IS NULL,
       (mark, namespace, address) IS NOT DISTINCT FROM (present_mark(), present_namespace(), $1)
FROM drawn_lineage()

-- name: note_store_mark
UPDATE file_lineage SET mark = $1, namespace = present_namespace(), address = $2
WHERE left(present_mark(), :MARK_INSTANCE_SIZE) = left($1, :MARK_INSTANCE_SIZE)

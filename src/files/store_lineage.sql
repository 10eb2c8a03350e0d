-- name: load_lineage
SELECT number, present_mark(), CASE WHEN mark = present_mark() OR namespace = present_namespace() THEN mark END,
       present_namespace() IS NULL, (mark, namespace) IS NOT DISTINCT FROM (present_mark(), present_namespace())
FROM drawn_lineage()

-- name: note_store_mark
UPDATE file_lineage SET mark = $1, namespace = present_namespace() WHERE present_mark() = $1

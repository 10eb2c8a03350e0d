-- A new connection pays a page fault for each part of the shared buffers that it first touches. An
-- app's pooled connections have long since paid them, so each client does that before it is measured.
\if :is_new
SELECT count(get_raw_page(relname, block))
FROM pg_class, generate_series(0, relpages - 1, 4) AS block
WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i') AND relname <> 'follows'
    AND relname ~ '^(follows|posts)' AND block < pg_relation_size(oid) / 8192;
SET application_name = 'ready';
\set is_new 0
\endif

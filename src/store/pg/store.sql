-- Runs first on every connection. Statements are planned once, perhaps while their tables are still
-- empty, so the planner is held to the index lookups that are right at any size.
--
-- No setting stops it from walking the whole index of a small table to join that to a batch. So a
-- read looks its rows up in a LATERAL subquery that OFFSET 0 keeps apart, and a write compares the
-- first column of the index with ANY of one value, which leaves the index no use but as a lookup.

-- name: setup
-- A format that takes the program's schema version.
SELECT set_config('search_path', 'feedd', false),
       set_config('feedd.schema_version', '%d', false),
       set_config('default_transaction_isolation', 'read committed', false),
       set_config('plan_cache_mode', 'force_generic_plan', false),
       set_config('enable_seqscan', 'off', false),
       set_config('enable_bitmapscan', 'off', false),
       set_config('enable_hashjoin', 'off', false),
       set_config('enable_mergejoin', 'off', false),
       set_config('enable_material', 'off', false),
       set_config('enable_memoize', 'off', false),
       set_config('max_parallel_workers_per_gather', '0', false),
       set_config('jit', 'off', false),
       -- Ends a query whose client has timed out or abandoned it, so that such queries cannot pile up.
       set_config('client_connection_check_interval', '250ms', false)

-- name: by_map
-- A format that wraps a read and numbers one more parameter: the version of the caller's map. It
-- also takes the program's schema version. The check shares the read's snapshot, and runs even if
-- that finds nothing.
SELECT * FROM (%s
) AS found WHERE (SELECT map_version <= $%d AND schema_version = %d OR refuse_read() FROM server)

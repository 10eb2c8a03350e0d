-- Runs first on every connection. Statements are planned once, perhaps while their tables are still
-- empty, so the planner is held to the index lookups that are right at any size.
--
-- No setting stops it from walking the whole index of a small table to join that to a batch. So a
-- read looks its rows up in a LATERAL subquery that OFFSET 0 keeps apart, and a write compares the
-- first column of the index with ANY of one value, which leaves the index no use but as a lookup.

-- name: setup
-- A format that takes the program's schema version, whether it witnesses the time, and further rows.
-- Behind a pooler $1 is 1, and the settings last for one transaction.
SELECT count(set_config(name, value, $1 = 1)) FROM (VALUES
    ('search_path', 'feedd'),
    ('feedd.schema_version', '%d'),
    ('feedd.is_witness', '%d'),
    ('default_transaction_isolation', 'read committed'),
    ('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on')),
    ('statement_timeout', '0'),
    ('lock_timeout', '0'),
    ('plan_cache_mode', 'force_generic_plan'),
    ('enable_seqscan', 'off'),
    ('enable_bitmapscan', 'off'),
    ('enable_hashjoin', 'off'),
    ('enable_mergejoin', 'off'),
    ('enable_material', 'off'),
    ('enable_memoize', 'off'),
    ('max_parallel_workers_per_gather', '0'),
    ('jit', 'off'),
    -- Ends a query whose client has timed out or abandoned it, so that such queries cannot pile up.
    ('client_connection_check_interval', '250ms')%s
) AS wanted(name, value)

-- name: by_map
-- A format that wraps a read and numbers one more parameter: the version of the caller's map. It
-- also takes the program's schema version. The check shares the read's snapshot, and runs even if
-- that finds nothing.
SELECT * FROM (%s
) AS found WHERE (SELECT map_version <= $%d AND schema_version = %d OR refuse_read() FROM server)

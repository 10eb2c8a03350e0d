-- name: session_setup
SELECT set_config('search_path', 'feedd', false),
       set_config('feedd.schema_version', $1::text, false),
       set_config('default_transaction_isolation', 'read committed', false),
       set_config('statement_timeout', '0', false),
       set_config('lock_timeout', '0', false),
       set_config('idle_in_transaction_session_timeout', '0', false),
       set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false),
       set_config('jit', 'off', false),
       set_config('client_connection_check_interval', '1s', false)

-- name: session_backend
SELECT pg_backend_pid()::int8

-- name: session_end_others
-- A statement of a run that was killed may still be running.
SELECT count(pg_terminate_backend(pid, 10000)) FROM pg_stat_activity
WHERE datname = current_database() AND application_name = 'feedd session' AND pid <> pg_backend_pid()

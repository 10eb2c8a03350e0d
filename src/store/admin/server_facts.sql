-- name: server_facts
-- It reads the catalog alone, so that it suits an empty database.
SELECT current_setting('server_version_num')::int4, current_setting('server_encoding') = 'UTF8',
       (date_part('epoch', clock_timestamp()) * 1000)::int8,
       CASE WHEN schema.oid IS NULL THEN has_database_privilege(current_database(), 'CREATE')
            ELSE pg_has_role(nspowner, 'USAGE') END,
       current_setting('fsync')::bool, current_setting('full_page_writes')::bool,
       EXISTS (SELECT FROM pg_replication_slots WHERE slot_type = 'physical'
               UNION ALL SELECT FROM pg_stat_replication WHERE NOT starts_with(application_name, 'feedd_'))
           AND current_setting('synchronous_standby_names') = '',
       (SELECT reset_val = 'read committed' FROM pg_settings WHERE name = 'default_transaction_isolation'),
       coalesce(NOT (inet_client_addr() << '127.0.0.0/8' OR inet_client_addr() = '::1')
                AND NOT (SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()), false),
       current_setting('wal_level') = 'logical',
       rolsuper OR rolreplication AND coalesce(pg_has_role(to_regrole('pg_create_subscription'), 'USAGE'), false),
       EXISTS (SELECT FROM pg_namespace WHERE starts_with(nspname, 'feedd_replaced_')),
       schema.oid IS NOT NULL
FROM pg_roles LEFT JOIN pg_namespace AS schema ON nspname = 'feedd'
WHERE rolname = current_user

-- name: server_facts_of_schema
SELECT schema_version, cluster FROM server

-- name: server_facts_of_clock
SELECT last_id FROM clock

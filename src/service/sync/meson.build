service_sync = declare_dependency(
  link_with: static_library(
    'service_sync',
    'apply_changes.c',
    'check_server.c',
    'map_watch.c',
    'namespace_watch.c',
    'reporter.c',
    'schema_watch.c',
    'server_progress.c',
    'ticker.c',
    dependencies: service_context,
  ),
  dependencies: service_context,
)

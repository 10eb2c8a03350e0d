store_pg = declare_dependency(
  link_with: static_library(
    'store_pg',
    'batch.c',
    'cluster.c',
    'conninfo.c',
    'routed.c',
    'rows.c',
    'scan_queue.c',
    'shard_calls.c',
    'store.c',
    embed.process('store.sql'),
    dependencies: [feed, store_schema, loopio],
  ),
  dependencies: [feed, store_schema, loopio],
)

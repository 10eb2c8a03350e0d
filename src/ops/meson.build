ops = declare_dependency(
  link_with: static_library(
    'ops',
    'config_change.c',
    'errand.c',
    'ops.c',
    'shard_report.c',
    'tuning.c',
    'tuning_json.c',
    'versions.c',
    'workload.c',
    dependencies: [store_admin, cache, bus],
  ),
  dependencies: [store_admin, cache, bus],
)

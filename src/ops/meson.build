ops = declare_dependency(
  link_with: static_library(
    'ops',
    'backoff.c',
    'config_change.c',
    'ops.c',
    'shard_report.c',
    'tuning.c',
    'tuning_json.c',
    'versions.c',
    'workload.c',
    dependencies: [store, cache, bus],
  ),
  dependencies: [store, cache, bus],
)

ops = declare_dependency(
  link_with: static_library(
    'ops',
    'config_change.c',
    'errand.c',
    'ops.c',
    'shard_report.c',
    'survey.c',
    'tuning.c',
    'tuning_json.c',
    'versions.c',
    dependencies: [store, cache, bus],
  ),
  dependencies: [store, cache, bus],
)

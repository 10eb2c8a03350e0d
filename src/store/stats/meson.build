store_stats = declare_dependency(
  link_with: static_library(
    'store_stats',
    'graph.c',
    'reader_sample.c',
    'shard_usage.c',
    'threshold_cost.c',
    embed.process('graph.sql', 'reader_sample.sql', 'shard_usage.sql', 'threshold_cost.sql'),
    dependencies: store_pg,
  ),
  dependencies: store_pg,
)

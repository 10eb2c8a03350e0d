store_stats = declare_dependency(
  link_with: static_library(
    'store_stats',
    'graph.c',
    embed.process('graph.sql'),
    dependencies: store_pg,
  ),
  dependencies: store_pg,
)

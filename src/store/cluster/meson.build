store_cluster = declare_dependency(
  link_with: static_library(
    'store_cluster',
    'current_move.c',
    'load.c',
    'process_list.c',
    'process_report.c',
    'settings_history.c',
    'switch.c',
    embed.process(
      'current_move.sql',
      'load.sql',
      'process_list.sql',
      'process_report.sql',
      'settings_history.sql',
      'switch.sql',
    ),
    dependencies: store_pg,
  ),
  dependencies: store_pg,
)

store_log = declare_dependency(
  link_with: static_library(
    'store_log',
    'outbox.c',
    'tick.c',
    embed.process('outbox.sql', 'tick.sql'),
    dependencies: store_data,
  ),
  dependencies: store_data,
)

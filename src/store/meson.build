store_sql = embed.process(
  'author_index.sql',
  'bodies.sql',
  'cluster.sql',
  'outbox.sql',
  'posts.sql',
  'relations.sql',
  'roster.sql',
  'store.sql',
  'tick.sql',
  'users.sql',
)

store = declare_dependency(
  link_with: static_library(
    'store',
    'author_index.c',
    'batch.c',
    'bodies.c',
    'cluster.c',
    'outbox.c',
    'posts.c',
    'relations.c',
    'roster.c',
    'rows.c',
    'store.c',
    'tick.c',
    'users.c',
    store_sql,
    dependencies: [feed, loopio],
  ),
  dependencies: [feed, loopio],
)

parts += {
  'threads': static_library(
    'threads',
    'detach_reply.c',
    'read_thread.c',
    'routes.c',
    'store.c',
    'tree_walk.c',
    embed.process('openapi.json', 'store.sql'),
    dependencies: core,
  ),
}

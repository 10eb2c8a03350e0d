parts += {
  'markers': static_library(
    'markers',
    'part.c',
    'read_marker.c',
    'records.c',
    'routes.c',
    'store.c',
    embed.process('openapi.json', 'store.sql'),
    dependencies: core,
  ),
}

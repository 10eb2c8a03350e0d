parts += {
  'bookmarks': static_library(
    'bookmarks',
    'routes.c',
    embed.process('openapi.json'),
    dependencies: core,
  ),
}

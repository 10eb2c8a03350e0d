parts += {
  'groups': static_library(
    'groups',
    'routes.c',
    embed.process('openapi.json'),
    dependencies: core,
  ),
}

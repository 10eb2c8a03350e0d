parts += {
  'topics': static_library(
    'topics',
    'routes.c',
    embed.process('openapi.json'),
    dependencies: core,
  ),
}

parts += {
  'lists': static_library(
    'lists',
    'routes.c',
    embed.process('openapi.json'),
    dependencies: core,
  ),
}

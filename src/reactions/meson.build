parts += {
  'reactions': static_library(
    'reactions',
    'routes.c',
    embed.process('openapi.json'),
    dependencies: core,
  ),
}

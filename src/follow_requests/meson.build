parts += {
  'follow_requests': static_library(
    'follow_requests',
    'routes.c',
    embed.process('openapi.json'),
    dependencies: core,
  ),
}

parts += {
  'muted_words': static_library(
    'muted_words',
    'routes.c',
    embed.process('openapi.json'),
    dependencies: core,
  ),
}

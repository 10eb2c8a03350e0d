parts += {
  'groups': static_library(
    'groups',
    'members.c',
    'records.c',
    'routes.c',
    embed.process('openapi.json'),
    dependencies: core,
  ),
}

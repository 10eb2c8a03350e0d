parts += {
  'links': static_library(
    'links',
    'clicks.c',
    'link.c',
    'list_links.c',
    'make_link.c',
    'part.c',
    'records.c',
    'redirect.c',
    'routes.c',
    'store.c',
    embed.process('openapi.json', 'routines.sql', 'schema.sql', 'store.sql'),
    dependencies: [core, dependency('libidn2')],
  ),
}

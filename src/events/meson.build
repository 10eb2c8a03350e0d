parts += {
  'events': static_library(
    'events',
    'part.c',
    'read_events.c',
    'routes.c',
    'sender.c',
    'signature.c',
    'store.c',
    'sweep.c',
    'types.c',
    'webhook.c',
    'webhook_store.c',
    embed.process('openapi.json', 'schema.sql', 'store.sql', 'webhook_store.sql'),
    dependencies: core,
  ),
}

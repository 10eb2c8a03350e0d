service_stream = declare_dependency(
  link_with: static_library(
    'service_stream',
    'event_source.c',
    'feed_events.c',
    'hub.c',
    'revisions.c',
    dependencies: service_read,
  ),
  dependencies: service_read,
)

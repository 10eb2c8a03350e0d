service_stream = declare_dependency(
  link_with: static_library(
    'service_stream',
    'choose_sources.c',
    'event_source.c',
    'feed_events.c',
    'feed_stream.c',
    'hub.c',
    'revisions.c',
    'send_posts.c',
    'send_revisions.c',
    'watch_events.c',
    dependencies: service_read,
  ),
  dependencies: service_read,
)

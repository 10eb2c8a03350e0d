cache = declare_dependency(
  link_with: static_library(
    'cache',
    'cache.c',
    'change_ring.c',
    'quotas.c',
    'timeline_deliveries.c',
    'timeline_generation.c',
    'timeline_keys.c',
    'timeline_openings.c',
    'timeline_own_posts.c',
    'timelines.c',
    'view.c',
    embed.process('timelines.lua'),
    dependencies: [feed, loopio],
  ),
  dependencies: [feed, loopio],
)

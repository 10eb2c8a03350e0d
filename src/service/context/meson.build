service_context = declare_dependency(
  link_with: static_library(
    'service_context',
    'cached_state.c',
    'catch_up.c',
    'rendered_post.c',
    'service.c',
    'signed_urls.c',
    dependencies: [store, cache, bus],
  ),
  dependencies: [store, cache, bus],
)

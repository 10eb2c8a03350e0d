service_context = declare_dependency(
  link_with: static_library(
    'service_context',
    'catch_up.c',
    'service.c',
    dependencies: [store, cache, bus],
  ),
  dependencies: [store, cache, bus],
)

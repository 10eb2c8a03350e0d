feed = declare_dependency(
  link_with: static_library(
    'feed',
    'content.c',
    'id.c',
    'shard.c',
    'user.c',
    dependencies: [base, xxhash],
  ),
  dependencies: [base, xxhash],
)

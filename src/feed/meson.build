feed = declare_dependency(
  link_with: static_library(
    'feed',
    'content.c',
    'cursor.c',
    'delivery.c',
    'id.c',
    'merge.c',
    'post.c',
    'pulled.c',
    'quota.c',
    'scope.c',
    'shard.c',
    'timeline.c',
    'user.c',
    dependencies: [base, xxhash],
  ),
  dependencies: [base, xxhash],
)

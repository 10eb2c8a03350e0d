imports = declare_dependency(
  link_with: static_library(
    'imports',
    'apply.c',
    'batches.c',
    embed.process('batches.sql'),
    dependencies: [store, cache],
  ),
  dependencies: [store, cache],
)

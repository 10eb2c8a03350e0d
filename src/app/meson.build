# The sanitizers bring an allocator of their own.
allocator = get_option('b_sanitize') == 'none' ? dependency('jemalloc') : []

feedd = executable(
  'feedd',
  'app.c',
  'main.c',
  'thread.c',
  dependencies: [all_parts, allocator],
  install: true,
)

tools_include = include_directories('..')
feedctl_sources = files('main.c')

subdir('cli')
subdir('auth')
subdir('config')
subdir('webhook')
subdir('files')
subdir('check')
subdir('shard')
subdir('schema')
subdir('backup')
subdir('doctor')
subdir('tune')
subdir('import')

feedctl_dependencies = [
  import_readers,
  imports,
  ops,
  store_admin,
  tokens,
  dependency('libcrypto'),
  dependency('libcurl'),
]

feedctl = executable(
  'feedctl',
  feedctl_sources,
  include_directories: tools_include,
  dependencies: [all_parts, feedctl_dependencies, allocator],
  install: true,
)

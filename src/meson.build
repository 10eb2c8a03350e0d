src_include = include_directories('.')

# Turns NAME.sql or NAME.lua into the header NAME.sql.h or NAME.lua.h.
embed = generator(
  find_program('embed.py'),
  output: '@PLAINNAME@.h',
  arguments: ['@INPUT@', '@OUTPUT@'],
)

subdir('base')
subdir('feed')
subdir('store')
subdir('cache')
subdir('bus')
subdir('service')
subdir('http')
subdir('app')

src_include = include_directories('.')

# Turns a file such as NAME.sql into the header NAME.sql.h.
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
subdir('ops')
subdir('http')
subdir('app')

src_include = include_directories('.')

# Turns a file such as NAME.sql into the header NAME.sql.h.
embed = generator(
  find_program('embed.py'),
  output: '@PLAINNAME@.h',
  depfile: '@PLAINNAME@.d',
  arguments: ['@INPUT@', '@OUTPUT@', '@DEPFILE@'],
)

subdir('base')
subdir('feed')
subdir('tokens')
subdir('store')
subdir('cache')
subdir('bus')
subdir('imports')
subdir('service')
subdir('ops')
subdir('http')
subdir('core')

# The parts.
subdir('bookmarks')
subdir('events')
subdir('files')
subdir('follow_requests')
subdir('groups')
subdir('links')
subdir('lists')
subdir('markers')
subdir('messages')
subdir('moderation')
subdir('muted_words')
subdir('notifications')
subdir('reactions')
subdir('threads')
subdir('topics')

subdir('parts')
subdir('app')

# It blocks, and is for feedctl alone, so it comes after all that feedd is made of.
subdir('store/admin')

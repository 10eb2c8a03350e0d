subdir('import')

feedctl_sources = files(
  'command.c',
  'ctl.c',
  'main.c',
  'terminal.c',
)

static_library('feedctl', feedctl_sources, dependencies: [feed, loopio])

subdir('import')

feedctl_sources = files(
  'command.c',
  'config.c',
  'config_change.c',
  'config_report.c',
  'config_show.c',
  'ctl.c',
  'drain.c',
  'main.c',
  'migrate.c',
  'status.c',
  'terminal.c',
  'token.c',
)

feedctl = executable(
  'feedctl',
  feedctl_sources,
  dependencies: [bus, cache, store, dependency('libjwt')],
  install: true,
)

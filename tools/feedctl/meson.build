subdir('import')

feedctl_sources = files(
  'api.c',
  'command.c',
  'config.c',
  'config_change.c',
  'config_report.c',
  'config_show.c',
  'ctl.c',
  'difference.c',
  'drain.c',
  'explain.c',
  'import/follows.c',
  'import/importer.c',
  'import/posts.c',
  'inspection.c',
  'main.c',
  'migrate.c',
  'status.c',
  'terminal.c',
  'token.c',
  'tune.c',
  'tune_report.c',
  'tune_survey.c',
  'verify.c',
)

feedctl = executable(
  'feedctl',
  feedctl_sources,
  dependencies: [
    bus,
    cache,
    import_readers,
    store,
    dependency('libcrypto'),
    dependency('libcurl'),
    dependency('libjwt'),
  ],
  install: true,
)

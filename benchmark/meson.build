executable(
  'load',
  'load/connection.c',
  'load/main.c',
  'load/run.c',
  'load/script.c',
  dependencies: [base, dependency('libnghttp2')],
)

executable(
  'load',
  'load/connection.c',
  'load/main.c',
  'load/run.c',
  'load/script.c',
  'load/visit.c',
  dependencies: [base, math, dependency('libnghttp2')],
)

executable('constant', 'constant.c', dependencies: loopio)

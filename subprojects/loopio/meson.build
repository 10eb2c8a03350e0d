project(
  'loopio',
  'c',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'warning_level=2'],
)

loopio_dep = declare_dependency(
  include_directories: include_directories('include'),
  dependencies: [dependency('hiredis'), dependency('libpq')],
)

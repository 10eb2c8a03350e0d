base_dependencies = [inih, jansson, sodium, threads, cc.find_library('unistring')]

base = declare_dependency(
  link_with: static_library(
    'base',
    'buf.c',
    'clock.c',
    'gate.c',
    'ini_file.c',
    'join.c',
    'log.c',
    'map.c',
    'mem.c',
    'metrics.c',
    'numbers.c',
    'quantity.c',
    'settings.c',
    'settings_live.c',
    'settings_table.c',
    'settings_value.c',
    'status.c',
    'timestamp.c',
    get_option('crash_points') ? ['crash_point.c'] : [],
    include_directories: src_include,
    dependencies: base_dependencies,
  ),
  include_directories: src_include,
  dependencies: base_dependencies,
)

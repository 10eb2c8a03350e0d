project(
  'feedd',
  'c',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release', 'b_lto=true'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DFEEDD_VERSION="@0@"'.format(meson.project_version()),
  get_option('crash_points') ? ['-DWITH_CRASH_POINTS'] : [],
  cc.get_supported_arguments(
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wvla',
    '-Wwrite-strings',
  ),
  language: 'c',
)

loopio = subproject('loopio').get_variable('loopio_dep')
inih = dependency('inih')
jansson = dependency('jansson')
math = cc.find_library('m')
sodium = dependency('libsodium')
threads = dependency('threads')
xxhash = dependency('libxxhash')

subdir('src')
subdir('tools/feedctl')
subdir('config')
subdir('benchmark')
subdir('tests/unit')
subdir('tests/fuzz')
subdir('tests/system')
if get_option('crash_points')
  subdir('tests/parts')
endif

project(
  'loopio',
  'c',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments(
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

# h2o's pkg-config file leaves out what its headers need.
h2o = declare_dependency(
  compile_args: ['-D_GNU_SOURCE', '-DH2O_USE_LIBUV=0'],
  dependencies: [dependency('libh2o-evloop'), dependency('openssl'), dependency('threads')],
)

loopio_include = include_directories('include')
loopio_dependencies = [h2o, dependency('hiredis'), dependency('libnats'), dependency('libpq')]

loopio_dep = declare_dependency(
  link_with: static_library(
    'loopio',
    'src/offload.c',
    'src/h2o_private.c',
    'src/health.c',
    'src/loop.c',
    'src/mem.c',
    'src/nats.c',
    'src/nats_consumer.c',
    'src/nats_keeper.c',
    'src/nats_listener.c',
    'src/nats_receiver.c',
  'src/nats_session.c',
    'src/pg.c',
    'src/pg_connection.c',
    'src/pg_conninfo.c',
    'src/pg_pipeline.c',
    'src/pg_values.c',
    'src/redis.c',
    'src/redis_call.c',
    'src/redis_cluster.c',
    'src/redis_connection.c',
    'src/redis_slot.c',
    'src/throttle.c',
    'src/timers.c',
    'src/tls.c',
    'src/watch.c',
    'src/watchdog.c',
    include_directories: loopio_include,
    dependencies: loopio_dependencies,
  ),
  include_directories: loopio_include,
  dependencies: loopio_dependencies,
)

subdir('tests')

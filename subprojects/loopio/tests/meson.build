cmocka = dependency('cmocka', required: false, disabler: true)

# cmocka hands every test a state that these do not use.
test_args = ['-Wno-unused-parameter']

harness = static_library(
  'harness',
  'harness.c',
  'pg_fixture.c',
  'server.c',
  c_args: test_args,
  dependencies: [cmocka, loopio_dep],
  build_by_default: false,
)

foreach name : ['loop', 'nats', 'pg_pool', 'pg_queries', 'redis']
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    c_args: test_args,
    link_with: harness,
    dependencies: [cmocka, loopio_dep],
    build_by_default: false,
  )
  test(name, program, timeout: 120)
endforeach

cmocka = dependency('cmocka', required: false, disabler: true)

harness = static_library(
  'harness',
  'harness.c',
  'pg_fixture.c',
  'server.c',
  dependencies: [cmocka, loopio_dep],
)

foreach name : ['loop', 'nats', 'pg_pool', 'pg_queries', 'redis']
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    link_with: harness,
    dependencies: [cmocka, loopio_dep],
  )
  test(name, program, timeout: 120)
endforeach

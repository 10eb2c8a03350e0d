cmocka = dependency('cmocka', required: false, disabler: true)

suites = {
  'base': [base, ['limiter', 'map', 'quantity', 'settings', 'settings_docs', 'shedder', 'steps']],
  'feed': [
    feed,
    'cost cursor delivery dormant format input merge pacer rank reader_state shard_plan'.split()
    + ['visibility'],
  ],
  'cache': [cache, ['cache']],
  'sync': [service_sync, ['server_progress']],
  'http': [http, ['compression', 'frame_budget', 'target']],
  'threads': [declare_dependency(link_with: parts['threads'], dependencies: feed), ['tree_walk']],
  'links': [declare_dependency(link_with: parts['links'], dependencies: feed), ['codes']],
  'messages': [declare_dependency(link_with: parts['messages'], dependencies: feed), ['ids']],
  'notifications': [
    declare_dependency(link_with: parts['notifications'], dependencies: feed),
    ['groups'],
  ],
}

foreach suite, parts : suites
  foreach name : parts[1]
    source = suite / 'test_' + name + '.c'
    program = executable('test_' + name, source, dependencies: [parts[0], cmocka])
    test(name, program, suite: suite, workdir: meson.project_source_root())
  endforeach
endforeach

subdir('feedctl')
subdir('import')

foreach name : ['quantity', 'settings', 'settings_docs']
  test(
    name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: [base, cmocka]),
    suite: 'base',
    workdir: meson.project_source_root(),
  )
endforeach

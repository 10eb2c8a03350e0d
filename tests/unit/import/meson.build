foreach name : ['reader', 'record', 'source']
  test(
    name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: [import_readers, cmocka]),
    suite: 'import',
  )
endforeach

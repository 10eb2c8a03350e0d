foreach name : ['quantity', 'settings']
  test(
    name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: [base, cmocka]),
    suite: 'base',
  )
endforeach

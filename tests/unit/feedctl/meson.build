test(
  'difference',
  executable(
    'test_difference',
    'test_difference.c',
    '../../../tools/feedctl/difference.c',
    include_directories: '../../../tools/feedctl',
    dependencies: [base, cmocka],
  ),
  suite: 'feedctl',
)

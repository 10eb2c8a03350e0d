test(
  'difference',
  executable(
    'test_difference',
    'test_difference.c',
    '../../../tools/feedctl/check/difference.c',
    include_directories: tools_include,
    dependencies: [base, cmocka],
  ),
  suite: 'feedctl',
)

executable(
  'feedctl',
  objects: feedctl.extract_all_objects(recursive: false),
  dependencies: [with_test_parts, feedctl_dependencies],
)

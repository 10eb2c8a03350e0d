executable(
  'feedd',
  objects: feedd.extract_all_objects(recursive: false),
  dependencies: [with_test_parts, allocator],
)

# A second feedd and feedctl, with parts that only tests use. The folders are those of a build, so
# that `tools/stack up --build BUILD/tests/parts` runs them.
test_parts = {}
subdir('backfill')
subdir('notes')

names = part_names
libraries = part_libraries
foreach name, library : test_parts
  names += 'PART(@0@)'.format(name)
  libraries += library
endforeach

with_test_parts = declare_dependency(
  link_with: static_library(
    'test_parts',
    part_list,
    c_args: '-DPARTS=' + ' '.join(names),
    link_with: libraries,
    dependencies: base,
  ),
  dependencies: core,
)

subdir('src/app')
subdir('tools/feedctl')

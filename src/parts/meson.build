part_list = files('parts.c')
part_names = []
part_libraries = []
foreach name, library : parts
  part_names += 'PART(@0@)'.format(name)
  part_libraries += library
endforeach

all_parts = declare_dependency(
  link_with: static_library(
    'parts',
    part_list,
    c_args: '-DPARTS=' + ' '.join(part_names),
    link_with: part_libraries,
    dependencies: base,
  ),
  dependencies: core,
)

readers_dependencies = [feed, dependency('zlib'), cc.find_library('csv')]

# The parts that need no server.
import_readers = declare_dependency(
  link_with: static_library(
    'import_readers',
    'artefact.c',
    'columns.c',
    'json_file.c',
    'layout.c',
    'reader.c',
    'record.c',
    'row.c',
    'source.c',
    'table.c',
    include_directories: tools_include,
    dependencies: readers_dependencies,
  ),
  include_directories: tools_include,
  dependencies: readers_dependencies,
)

feedctl_sources += files(
  'follows.c',
  'importer.c',
  'links.c',
  'posts.c',
  'record_writes.c',
  'records.c',
)

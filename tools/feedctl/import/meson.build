readers_dependencies = [feed, dependency('zlib'), cc.find_library('csv')]

# The parts that need no server.
import_readers = declare_dependency(
  link_with: static_library(
    'import_readers',
    'artefact.c',
    'columns.c',
    'date.c',
    'edges.c',
    'layout.c',
    'line.c',
    'line_fields.c',
    'post_line.c',
    'record_line.c',
    'row.c',
    'sorter.c',
    'source.c',
    'spool.c',
    include_directories: tools_include,
    dependencies: readers_dependencies,
  ),
  include_directories: tools_include,
  dependencies: readers_dependencies,
)

feedctl_sources += files(
  'follows.c',
  'importer.c',
  'line_spool.c',
  'post_batch.c',
  'post_import.c',
  'posts.c',
  'record_writes.c',
  'records.c',
  'repeats.c',
)

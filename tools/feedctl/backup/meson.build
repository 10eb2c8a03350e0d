feedctl_sources += files(
  'backup.c',
  'chunks.c',
  'manifest.c',
  'pg_tool.c',
  'restore.c',
  'restored.c',
  'restriction_list.c',
)

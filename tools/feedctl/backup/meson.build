feedctl_sources += files(
  'backup.c',
  'manifest.c',
  'pg_tool.c',
  'restore.c',
  'restored.c',
  'restriction_list.c',
)

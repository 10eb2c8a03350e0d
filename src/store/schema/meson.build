schema_sql = embed.process(
  '001_tables.sql',
  '002_plain_names.sql',
  '003_logged_counts.sql',
  'routines/backfill.sql',
  'routines/bodies.sql',
  'routines/clock.sql',
  'routines/counts.sql',
  'routines/erasure.sql',
  'routines/import.sql',
  'routines/likes.sql',
  'routines/moves.sql',
  'routines/outbox.sql',
  'routines/pending.sql',
  'routines/posts.sql',
  'routines/relations.sql',
  'routines/repair.sql',
  'routines/shards.sql',
  'routines/sweep.sql',
  'routines/users.sql',
  'routines/version.sql',
  preserve_path_from: meson.current_source_dir(),
)

store_schema = declare_dependency(
  link_with: static_library('store_schema', 'core.c', 'schema.c', schema_sql, dependencies: base),
  dependencies: base,
)

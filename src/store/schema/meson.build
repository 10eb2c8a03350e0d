store_schema = declare_dependency(
  sources: embed.process(
    '001_tables.sql',
    '002_plain_names.sql',
    'routines/bodies.sql',
    'routines/change_log.sql',
    'routines/clock.sql',
    'routines/import.sql',
    'routines/likes.sql',
    'routines/moves.sql',
    'routines/outbox.sql',
    'routines/posts.sql',
    'routines/relations.sql',
    'routines/repair.sql',
    'routines/users.sql',
    preserve_path_from: meson.current_source_dir() / '..',
  ),
)

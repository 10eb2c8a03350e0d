test_parts += {
  'backfill': static_library(
    'backfill',
    'backfill.c',
    embed.process('backfill.sql'),
    dependencies: core,
  ),
}

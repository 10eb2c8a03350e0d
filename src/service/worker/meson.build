service_worker = declare_dependency(
  link_with: static_library(
    'service_worker',
    'chore.c',
    'core_chores.c',
    'erase_records.c',
    'erase_references.c',
    'eraser.c',
    'fan_out.c',
    'job_consumer.c',
    'lapses.c',
    'relay.c',
    dependencies: [service_write, imports],
  ),
  dependencies: [service_write, imports],
)

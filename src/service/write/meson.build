service_write = declare_dependency(
  link_with: static_library(
    'service_write',
    'announce.c',
    'change_entry.c',
    'change_post.c',
    'check_draft.c',
    'change_relation.c',
    'change_user.c',
    'core_jobs.c',
    'finish_write.c',
    'like_post.c',
    'outbox_jobs.c',
    'post_field.c',
    'publish.c',
    dependencies: service_read,
  ),
  dependencies: service_read,
)

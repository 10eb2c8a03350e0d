feedctl_sources += files(
  'api.c',
  'difference.c',
  'drain.c',
  'explain.c',
  'explain_post.c',
  'feed_option.c',
  'inspection.c',
  'status.c',
  'verify.c',
)

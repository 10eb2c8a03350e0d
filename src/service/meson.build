crash_points = get_option('crash_points')

service = declare_dependency(
  link_with: static_library(
    'service',
    'change_post.c',
    'fan_out.c',
    'fill_page.c',
    'finish_write.c',
    'hydrate.c',
    'later_steps.c',
    'load_reader.c',
    'publish.c',
    'read_feed.c',
    'read_posts.c',
    'read_user.c',
    'relate.c',
    'relay.c',
    'report.c',
    'service.c',
    'take_jobs.c',
    'ticker.c',
    crash_points ? ['crash_point.c'] : [],
    c_args: crash_points ? ['-DWITH_CRASH_POINTS'] : [],
    dependencies: [store, cache, bus],
  ),
  dependencies: [store, cache, bus],
)

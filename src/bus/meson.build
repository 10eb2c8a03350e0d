bus = declare_dependency(
  link_with: static_library('bus', 'bus.c', 'job.c', dependencies: [base, loopio]),
  dependencies: [base, loopio],
)

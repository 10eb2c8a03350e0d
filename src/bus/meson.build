bus = declare_dependency(
  link_with: static_library('bus', 'bus.c', dependencies: [base, loopio]),
  dependencies: [base, loopio],
)

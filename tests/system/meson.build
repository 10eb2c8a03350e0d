# It is loaded into servers too, which have no sanitizer.
shared_module('reroute', 'harness/reroute.c', name_prefix: '', override_options: ['b_sanitize=none'])

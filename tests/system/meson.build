# They are loaded into servers and into Python, which have no sanitizer.
foreach name : ['link', 'reroute']
  shared_module(name, 'harness' / name + '.c', name_prefix: '', override_options: ['b_sanitize=none'])
endforeach

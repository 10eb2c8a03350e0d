# What a part may use.
core = declare_dependency(dependencies: [http, store_schema])

parts = {'core': static_library('core', 'part.c', dependencies: core)}

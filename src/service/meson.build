subdir('context')
subdir('read')
subdir('write')
subdir('stream')
subdir('worker')
subdir('sync')

service = declare_dependency(dependencies: [service_stream, service_worker, service_sync])

subdir('schema')
subdir('pg')
subdir('data')
subdir('log')
subdir('cluster')
subdir('stats')
store = declare_dependency(dependencies: [store_log, store_cluster, store_stats])


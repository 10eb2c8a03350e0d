feedctl_sources += files('report.c', 'tune.c')

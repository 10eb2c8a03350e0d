feedctl_sources += files('replay.c', 'report.c')

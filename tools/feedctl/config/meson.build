feedctl_sources += files('change.c', 'report.c', 'show.c')

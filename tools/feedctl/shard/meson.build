feedctl_sources += files('change.c', 'status.c', 'verify.c')

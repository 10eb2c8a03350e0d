feedctl_sources += files('migrate.c', 'reset.c')

feedctl_sources += files('migrate.c', 'restored.c')

feedctl_sources += files('token.c')

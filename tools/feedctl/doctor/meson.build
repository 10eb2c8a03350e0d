feedctl_sources += files('doctor.c', 'findings.c', 'server_rules.c')

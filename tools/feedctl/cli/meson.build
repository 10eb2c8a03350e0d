feedctl_sources += files('command.c', 'ctl.c', 'terminal.c')

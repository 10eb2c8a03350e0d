feedctl_sources += files('blocking.c', 'command.c', 'ctl.c', 'terminal.c')

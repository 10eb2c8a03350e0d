feedctl_sources += files('inventory.c', 'verify_files.c')
feedctl_sources += embed.process('inventory.sql')

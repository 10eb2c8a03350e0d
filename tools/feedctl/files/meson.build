feedctl_sources += files('chunks.c', 'inventory.c', 'verify_files.c')
feedctl_sources += embed.process('inventory.sql')

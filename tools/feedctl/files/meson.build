feedctl_sources += files('chunks.c', 'claim.c', 'inventory.c', 'verify_files.c')
feedctl_sources += embed.process('inventory.sql')

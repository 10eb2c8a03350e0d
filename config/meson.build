data = get_option('datadir')
samples = ['alerts.yml', 'compose.yaml', 'feedd.ini', 'haproxy.cfg', 'kubernetes.yaml']
install_data(samples, install_dir: data / 'feedd')
install_man('man/feedd.1', 'man/feedctl.1', 'man/feedd.ini.5')

completions = data / 'bash-completion' / 'completions'
install_data('completion.bash', rename: 'feedctl', install_dir: completions)
install_symlink('feedd', pointing_to: 'feedctl', install_dir: completions)

# The two may share a host, so each has an admin port of its own.
units = {
  'api': {'purpose': 'HTTP API', 'environment': ''},
  'worker': {'purpose': 'delivery of posts', 'environment': 'FEEDD_ADMIN_LISTEN=127.0.0.1:8082'},
}
foreach role, values : units
  configure_file(
    input: 'feedd.service.in',
    output: 'feedd-@0@.service'.format(role),
    configuration: values + {'role': role, 'bindir': get_option('prefix') / get_option('bindir')},
    install_dir: get_option('systemd_unit_dir'),
  )
endforeach

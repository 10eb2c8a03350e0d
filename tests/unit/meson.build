cmocka = dependency('cmocka', required: false, disabler: true)

subdir('base')
subdir('feed')
subdir('feedctl')
subdir('import')

feedd = executable('feedd', 'app.c', 'main.c', 'thread.c', dependencies: http, install: true)

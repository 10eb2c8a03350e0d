http_dependencies = [service, jwt, dependency('openssl')]

http = declare_dependency(
  link_with: static_library(
    'http',
    'auth.c',
    'connections.c',
    'exchange.c',
    'h2o_private.c',
    'health.c',
    'listen.c',
    'pages.c',
    'posts.c',
    'request.c',
    'routes.c',
    'server.c',
    'target.c',
    'user_token.c',
    'users.c',
    dependencies: http_dependencies,
  ),
  dependencies: http_dependencies,
)

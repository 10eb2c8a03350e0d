tokens_dependencies = [feed, dependency('libcrypto'), dependency('libcurl')]

tokens = declare_dependency(
  link_with: static_library(
    'tokens',
    'jws.c',
    'key_set.c',
    'key_source.c',
    'key_watch.c',
    'token_settings.c',
    'user_token.c',
    dependencies: tokens_dependencies,
  ),
  dependencies: tokens_dependencies,
)

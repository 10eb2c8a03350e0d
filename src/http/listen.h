/* Listening sockets, and TLS for them. */
#pragma once

#include <openssl/ssl.h>

#include "base/settings.h"

/* Opens `count` sockets on one address, among which the kernel spreads connections. */
bool listen_on(const struct address *address, const char *setting, int *sockets, size_t count,
               struct error *error);

/* Raises the process's limit on open files as far as it may, and returns it. */
size_t listen_raise_descriptor_limit(void);

/* NULL on failure. */
SSL_CTX *listen_tls_new(const char *certificate, const char *key, struct error *error);

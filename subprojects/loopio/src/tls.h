/* TLS for a client whose socket does not block. The server's certificate is always verified. */
#pragma once

#include <openssl/ssl.h>
#include <sys/uio.h>

#include "loopio/redis_types.h"

/* NULL, with a static `cause`, if a file cannot be used. */
SSL_CTX *lio_tls_context_new(const struct lio_tls_options *options, const char **cause);

/* `name` is the host name or address that the certificate must have. */
SSL *lio_tls_new(SSL_CTX *context, int fd, const char *name);

bool lio_is_ip_address(const char *host);

/*
 * As writev() and read(), and they also drive the handshake. After EAGAIN, write the same bytes
 * again, or more. A read leaves nothing in the library that the socket would not show, as long as
 * `size` has room for a record.
 */
ssize_t lio_tls_write(SSL *tls, const struct iovec *parts, size_t count);
ssize_t lio_tls_read(SSL *tls, char *bytes, size_t size);

/* Why the last of those two has failed. */
const char *lio_tls_cause(const SSL *tls);

#include "http/listen.h"

#include <errno.h>
#include <netdb.h>
#include <openssl/err.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/mem.h"

/* Returns -1, with errno set, on failure. */
static int open_socket(const struct addrinfo *address, int shares_port)
{
    int on = 1;
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &shares_port, sizeof shares_port) == 0 &&
        bind(fd, address->ai_addr, address->ai_addrlen) == 0 &&
        (!shares_port || listen(fd, SOMAXCONN) == 0))
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static bool open_sockets(const struct addrinfo *address, int *sockets, size_t count)
{
    /* Sharing a port would let a second feedd join this one unnoticed, so first see that it is
     * free. */
    int probe = open_socket(address, false);
    if (probe < 0)
        return false;
    close(probe);
    for (size_t i = 0; i < count; i++)
        if ((sockets[i] = open_socket(address, true)) < 0)
            return false;
    return true;
}

bool listen_on(const struct address *address, const char *setting, int *sockets, size_t count,
               struct error *error)
{
    char port[16];
    snprintf(port, sizeof port, "%d", address->port);
    struct addrinfo *found;
    int failure =
        getaddrinfo(address->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure != 0)
        return error_set(error, STATUS_INVALID, "%s: cannot find %s: %s", setting, address->host,
                         gai_strerror(failure));
    bool open = open_sockets(found, sockets, count) ||
                error_set(error, STATUS_UNAVAILABLE, "%s: cannot listen on %s port %s: %s", setting,
                          address->host, port, strerror(errno));
    freeaddrinfo(found);
    return open;
}

size_t listen_raise_descriptor_limit(void)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    struct rlimit raised = {files.rlim_max, files.rlim_max};
    return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : files.rlim_cur;
}

static SSL_CTX *tls_failure(SSL_CTX *tls, const char *setting, const char *path,
                            struct error *error)
{
    char cause[160];
    ERR_error_string_n(ERR_get_error(), cause, sizeof cause);
    error_format(error, STATUS_INVALID, "%s: cannot use %s: %s", setting, path, cause);
    SSL_CTX_free(tls);
    return NULL;
}

SSL_CTX *listen_tls_new(const char *certificate, const char *key, struct error *error)
{
    SSL_CTX *tls = mem_check(SSL_CTX_new(TLS_server_method()));
    SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
    if (SSL_CTX_use_certificate_chain_file(tls, certificate) != 1)
        return tls_failure(tls, "api.tls_certificate", certificate, error);
    if (SSL_CTX_use_PrivateKey_file(tls, key, SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(tls) != 1)
        return tls_failure(tls, "api.tls_key", key, error);
    return tls;
}

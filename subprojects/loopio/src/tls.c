#include "tls.h"

#include <arpa/inet.h>
#include <errno.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <string.h>
#include <sys/param.h>

#include "mem.h"

SSL_CTX *lio_tls_context_new(const struct lio_tls_options *options, const char **cause)
{
    SSL_CTX *context = lio_check(SSL_CTX_new(TLS_client_method()));
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION);
    *cause = NULL;
    if ((options->ca != NULL ? SSL_CTX_load_verify_file(context, options->ca)
                             : SSL_CTX_set_default_verify_paths(context)) != 1)
        *cause = "the file of TLS authorities cannot be read as PEM";
    if ((options->certificate != NULL || options->key != NULL) &&
        (options->certificate == NULL || options->key == NULL ||
         SSL_CTX_use_certificate_chain_file(context, options->certificate) != 1 ||
         SSL_CTX_use_PrivateKey_file(context, options->key, SSL_FILETYPE_PEM) != 1))
        *cause = "the TLS certificate and its key cannot both be read as PEM";
    ERR_clear_error();
    if (*cause == NULL)
        return context;
    SSL_CTX_free(context);
    return NULL;
}

bool lio_is_ip_address(const char *host)
{
    return strchr(host, ':') != NULL || inet_pton(AF_INET, host, &(struct in_addr){0}) == 1;
}

SSL *lio_tls_new(SSL_CTX *context, int fd, const char *name)
{
    SSL *tls = lio_check(SSL_new(context));
    if (SSL_set_fd(tls, fd) != 1 || SSL_set1_host(tls, name) != 1)
        lio_check(NULL);
    if (!lio_is_ip_address(name))
        SSL_set_tlsext_host_name(tls, name);
    SSL_set_connect_state(tls);
    return tls;
}

static ssize_t as_system_call(const SSL *tls, int result)
{
    int failure = SSL_get_error(tls, result);
    if (failure == SSL_ERROR_NONE || failure == SSL_ERROR_ZERO_RETURN)
        return MAX(result, 0);
    if (failure == SSL_ERROR_WANT_READ || failure == SSL_ERROR_WANT_WRITE)
        errno = EAGAIN;
    else if (failure != SSL_ERROR_SYSCALL || errno == 0 || errno == EAGAIN)
        errno = EPROTO;
    return -1;
}

ssize_t lio_tls_write(SSL *tls, const struct iovec *parts, size_t count)
{
    char record[SSL3_RT_MAX_PLAIN_LENGTH];
    size_t size = 0;
    for (size_t i = 0; i < count && size < sizeof record; i++) {
        size_t taken = MIN(parts[i].iov_len, sizeof record - size);
        memcpy(record + size, parts[i].iov_base, taken);
        size += taken;
    }
    ERR_clear_error();
    ssize_t written = as_system_call(tls, SSL_write(tls, record, (int)size));
    if (written == 0)
        errno = EPIPE;
    return written != 0 ? written : -1;
}

ssize_t lio_tls_read(SSL *tls, char *bytes, size_t size)
{
    ERR_clear_error();
    return as_system_call(tls, SSL_read(tls, bytes, (int)size));
}

const char *lio_tls_cause(const SSL *tls)
{
    const char *cause = strerror(errno);
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    ERR_clear_error();
    if (SSL_get_verify_result(tls) != X509_V_OK)
        return X509_verify_cert_error_string(SSL_get_verify_result(tls));
    return reason != NULL ? reason : cause;
}

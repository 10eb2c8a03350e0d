#include "nats_session.h"

#include <openssl/x509.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mem.h"
#include "timers.h"

enum {
    TIMEOUT_MS = 1000,
    CHECK_INTERVAL_MS = 1000,
    ACK_WAIT_MS = 10000,
    UNUSED_CONSUMER_MS = 86400000, /* then the server forgets it */
    NS_PER_MS = 1000000,
    SERVERS_MAX = 32,
};

static bool is_valid_server(const char *url)
{
    return strstr(url, "://") == NULL || strncmp(url, "nats://", strlen("nats://")) == 0 ||
           strncmp(url, "tls://", strlen("tls://")) == 0;
}

static bool set_servers(natsOptions *options, const char *url)
{
    const char *servers[SERVERS_MAX];
    int count = 0;
    bool valid = true;
    char *copy = lio_strdup(url), *rest;
    for (char *server = strtok_r(copy, ", ", &rest); server != NULL && valid;
         server = strtok_r(NULL, ", ", &rest)) {
        valid = count < SERVERS_MAX && is_valid_server(server);
        if (valid)
            servers[count++] = server;
    }
    valid = valid && count > 0 && natsOptions_SetServers(options, servers, count) == NATS_OK;
    free(copy);
    return valid;
}

/* Returns what is wrong, or NULL. libnats itself takes no notice of the scheme. */
static const char *set_tls(natsOptions *options, const struct lio_nats_options *given)
{
    if (strstr(given->url, "tls://") == NULL && given->tls_ca == NULL &&
        given->tls_certificate == NULL)
        return NULL;
    const char *system_ca = getenv(X509_get_default_cert_file_env());
    const char *ca = given->tls_ca != NULL ? given->tls_ca
                     : system_ca != NULL   ? system_ca
                                           : X509_get_default_cert_file();
    natsOptions_SetSecure(options, true);
    if (natsOptions_LoadCATrustedCertificates(options, ca) != NATS_OK)
        return "the file of TLS authorities cannot be read as PEM";
    if ((given->tls_certificate != NULL || given->tls_key != NULL) &&
        natsOptions_LoadCertificatesChain(options, given->tls_certificate, given->tls_key) !=
            NATS_OK)
        return "the TLS certificate and its key cannot both be read as PEM";
    return NULL;
}

/* libnats reads these files anew at each connection. */
static const char *set_login(natsOptions *options, const struct lio_nats_options *given)
{
    if ((given->nkey == NULL) != (given->nkey_seed == NULL))
        return "an nkey needs both its public key and the file of its seed";
    const char *file = given->credentials != NULL ? given->credentials : given->nkey_seed;
    if (file != NULL && access(file, R_OK) != 0)
        return "the file of credentials cannot be read";
    if (given->credentials != NULL)
        natsOptions_SetUserCredentialsFromFiles(options, file, NULL);
    else if (file != NULL)
        natsOptions_SetNKeyFromSeed(options, given->nkey, file);
    return NULL;
}

natsOptions *lio_nats_connect_options(const struct lio_nats_options *given, const char **cause)
{
    natsOptions *options = NULL;
    natsOptions_Create(&options);
    lio_check(options);
    natsOptions_SetName(options, given->name);
    natsOptions_SetAllowReconnect(options, false);
    natsOptions_SetTimeout(options, TIMEOUT_MS);
    natsOptions_SetWriteDeadline(options, TIMEOUT_MS);
    *cause = given->url != NULL && set_servers(options, given->url)
                 ? set_tls(options, given)
                 : "the URL must name 1 to 32 servers, each as nats://HOST:PORT or tls://HOST:PORT";
    if (*cause == NULL)
        *cause = set_login(options, given);
    if (*cause == NULL)
        return options;
    natsOptions_Destroy(options);
    return NULL;
}

bool lio_nats_session_has_failed(const struct lio_nats_session *session)
{
    return session->failure[0] != '\0';
}

/* The plain text of a status, since libnats's fuller one may quote the URL and so a password. */
bool lio_nats_session_note(struct lio_nats_session *session, natsStatus status)
{
    if (status != NATS_OK && !lio_nats_session_has_failed(session))
        lio_cause_copy(session->failure, natsStatus_GetText(status));
    return !lio_nats_session_has_failed(session);
}

/* JetStream's refusals all have one status, so here the server's own words are needed. */
static bool note_jetstream(struct lio_nats_session *session, natsStatus status)
{
    const char *detail = nats_GetLastError(NULL);
    if (status == NATS_NO_RESPONDERS)
        lio_cause_copy(session->failure, "the server does not run JetStream");
    else if (status == NATS_ERR && detail != NULL)
        lio_cause_copy(session->failure, detail);
    return lio_nats_session_note(session, status);
}

void lio_nats_session_open(struct lio_nats_session *session, const struct lio_nats *nats)
{
    *session = (struct lio_nats_session){.nats = nats};
    jsOptions options;
    jsOptions_Init(&options);
    options.Wait = TIMEOUT_MS;
    natsStatus status = natsConnection_Connect(&session->connection, nats->connect_options);
    if (status == NATS_OK)
        status = natsConnection_JetStream(&session->jetstream, session->connection, &options);
    lio_nats_session_note(session, status);
}

void lio_nats_session_close(struct lio_nats_session *session)
{
    natsConnection_Close(session->connection);
    jsCtx_Destroy(session->jetstream);
    natsConnection_Destroy(session->connection);
}

static natsStatus add_stream_if_missing(const struct lio_nats_session *session)
{
    const struct lio_nats *nats = session->nats;
    jsStreamInfo *info = NULL;
    natsStatus status = js_GetStreamInfo(&info, session->jetstream, nats->stream, NULL, NULL);
    jsStreamInfo_Destroy(info);
    if (status != NATS_NOT_FOUND)
        return status;
    if (session->has_seen_stream)
        nats_Sleep(LIO_NATS_DELETION_MS);

    const char *subjects[] = {nats->stream_subjects};
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = nats->stream;
    config.Subjects = subjects;
    config.SubjectsLen = 1;
    config.Retention = js_WorkQueuePolicy;
    config.Discard = js_DiscardOld;
    config.Replicas = nats->stream_replicas;
    config.MaxBytes = nats->stream_max_bytes > 0 ? nats->stream_max_bytes : -1;

    /* Memory costs the server half the CPU of files, but an account may be given none. Replicas
     * are there to outlast a restart, and so need files. */
    config.Storage = js_MemoryStorage;
    if (config.Replicas == 1 &&
        js_AddStream(NULL, session->jetstream, &config, NULL, NULL) == NATS_OK)
        return NATS_OK;
    config.Storage = js_FileStorage;
    return js_AddStream(NULL, session->jetstream, &config, NULL, NULL);
}

static bool ensure_stream(struct lio_nats_session *session)
{
    if (lio_nats_session_has_failed(session))
        return false;
    natsStatus status = add_stream_if_missing(session);
    if (status == NATS_TIMEOUT) /* it may be this process that stood still */
        status = add_stream_if_missing(session);
    session->has_seen_stream = true;
    session->next_check_ms = lio_now_ms() + CHECK_INTERVAL_MS;
    return note_jetstream(session, status);
}

void lio_nats_session_check(struct lio_nats_session *session)
{
    if (lio_nats_session_has_failed(session))
        return;
    if (natsConnection_IsClosed(session->connection))
        lio_nats_session_note(session, NATS_CONNECTION_CLOSED);
    else if (lio_now_ms() >= session->next_check_ms)
        ensure_stream(session);
}

int64_t lio_nats_session_add_consumer(struct lio_nats_session *session, const char *name,
                                      const char *subject)
{
    if (!ensure_stream(session))
        return 0;
    jsConsumerConfig config;
    jsConsumerConfig_Init(&config);
    config.Durable = name;
    config.FilterSubject = subject;
    config.DeliverPolicy = js_DeliverAll;
    config.AckPolicy = js_AckExplicit;
    config.AckWait = (int64_t)ACK_WAIT_MS * NS_PER_MS;
    config.InactiveThreshold = (int64_t)UNUSED_CONSUMER_MS * NS_PER_MS;
    config.MaxAckPending = INT32_MAX; /* the windows of those who share it are the bound */

    jsConsumerInfo *info = NULL;
    natsStatus status =
        js_AddConsumer(&info, session->jetstream, session->nats->stream, &config, NULL, NULL);
    int64_t created = note_jetstream(session, status) ? info->Created : 0;
    jsConsumerInfo_Destroy(info);
    return created;
}

/* The server does so whenever it is asked about the consumer. */
void lio_nats_session_drop_dead_pulls(struct lio_nats_session *session, const char *consumer)
{
    if (lio_nats_session_has_failed(session))
        return;
    jsConsumerInfo *info = NULL;
    js_GetConsumerInfo(&info, session->jetstream, session->nats->stream, consumer, NULL, NULL);
    jsConsumerInfo_Destroy(info);
}

void lio_nats_session_publish(struct lio_nats_session *session, const char *subject,
                              const char *reply, const void *data, size_t size)
{
    if (lio_nats_session_has_failed(session))
        return;
    natsStatus status =
        reply != NULL
            ? natsConnection_PublishRequest(session->connection, subject, reply, data, (int)size)
            : natsConnection_Publish(session->connection, subject, data, (int)size);
    if (status != NATS_MAX_PAYLOAD) /* that loses one message, not the connection */
        lio_nats_session_note(session, status);
    session->unflushed = true;
}

/* Left to itself, libnats writes either a millisecond late or once for each message. */
void lio_nats_session_flush(struct lio_nats_session *session)
{
    if (!session->unflushed || lio_nats_session_has_failed(session))
        return;
    natsStatus status = natsConnection_FlushTimeout(session->connection, TIMEOUT_MS);
    if (status == NATS_TIMEOUT) /* it may be this process that stood still */
        status = natsConnection_FlushTimeout(session->connection, TIMEOUT_MS);
    lio_nats_session_note(session, status);
    session->unflushed = false;
}

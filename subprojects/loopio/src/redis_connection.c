/*
 * hiredis opens the socket, on another thread since it looks the host up, and parses replies. A new
 * socket carries only the greeting (AUTH and PING) until that is answered: the kernel accepts
 * connections for a server that is frozen or still loading.
 *
 * A socket that closes while nothing is owed on it is simply replaced. Any other loss fails every
 * call, and the server counts as down until a greeting is answered. So does a primary that has
 * become a replica: hosted services leave the socket open, and point the name at the new primary.
 */
#include "redis_connection.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "health.h"
#include "loop_private.h"
#include "loopio/watch.h"
#include "mem.h"
#include "offload.h"
#include "watchdog.h"

enum {
    READ_SIZE = 256 * 1024,
    /* The reader moves all that it holds after each reply, so it is given little at a time. */
    SLICE_SIZE = 4096,
};

struct lio_redis_connection {
    struct lio_loop *loop;
    char *host;
    int port;
    char *user;
    char *password;
    const struct lio_redis_tls *security;
    bool in_cluster;
    size_t max_waiting;
    lio_redis_return_fn *on_return;
    void *context;

    enum {
        CLOSED,
        OPENING,
        READY,
    } state;
    uint64_t number;
    struct lio_offload *offload;
    redisContext *socket;
    SSL *tls;
    struct lio_watch *watch;
    struct lio_watchdog watchdog;
    struct lio_health health;
    struct lio_timer retry;

    struct lio_redis_calls greeting; /* not yet sent */
    struct lio_redis_calls unsent;
    struct lio_redis_calls sent;
    size_t written; /* of the first call that is not yet sent */
    size_t waiting; /* calls of the client's, sent or not */
    struct lio_task flush;

    struct lio_redis_calls rejected;
    struct lio_task fail_rejected;

    char input[READ_SIZE];
};

static void open_socket(void *context);

static void fail_rejected(void *context)
{
    struct lio_redis_connection *connection = context;
    struct lio_redis_calls calls = STAILQ_HEAD_INITIALIZER(calls);
    STAILQ_CONCAT(&calls, &connection->rejected);
    for (struct lio_redis_call *call; (call = lio_redis_calls_pop(&calls)) != NULL;) {
        bool full = call->rejection == LIO_FULL;
        struct lio_redis_result result = {
            .status = call->rejection,
            .cause = full ? "too many commands are waiting" : connection->health.cause,
            .connection = connection->number,
            .servers = 1,
        };
        connection->on_return(connection->context, call, &result);
    }
}

static void reject(struct lio_redis_connection *connection, struct lio_redis_call *call,
                   enum lio_status status)
{
    call->rejection = status;
    STAILQ_INSERT_TAIL(&connection->rejected, call, link);
    lio_defer(connection->loop, &connection->fail_rejected, fail_rejected, connection);
}

static void drop_calls(struct lio_redis_calls *calls)
{
    while (!STAILQ_EMPTY(calls))
        free(lio_redis_calls_pop(calls));
}

static void close_socket(struct lio_redis_connection *connection)
{
    if (connection->state == OPENING) {
        drop_calls(&connection->greeting);
        drop_calls(&connection->sent);
    }
    lio_offload_cancel(connection->offload);
    lio_task_cancel(connection->loop, &connection->flush);
    lio_watchdog_stop(&connection->watchdog);
    lio_watch_free(connection->watch);
    SSL_free(connection->tls);
    redisFree(connection->socket);
    connection->tls = NULL;
    connection->offload = NULL;
    connection->watch = NULL;
    connection->socket = NULL;
    connection->written = 0;
    if (connection->state == READY || connection->waiting > 0)
        connection->number++;
    connection->state = CLOSED;
    lio_timer_start(connection->loop, &connection->retry, lio_health_back_off(&connection->health),
                    open_socket, connection);
}

static void fail(struct lio_redis_connection *connection, const char *cause)
{
    lio_health_set_down(&connection->health, cause); /* first, as `cause` may be the socket's */
    close_socket(connection);
    STAILQ_CONCAT(&connection->sent, &connection->unsent);
    for (struct lio_redis_call *call; (call = lio_redis_calls_pop(&connection->sent)) != NULL;)
        reject(connection, call, LIO_UNAVAILABLE);
    connection->waiting = 0;
}

static void on_silence(void *context)
{
    fail(context, "the server did not answer in time");
}

static void on_broken(struct lio_redis_connection *connection, const char *cause)
{
    if (connection->state != READY || !STAILQ_EMPTY(&connection->sent) || connection->written > 0) {
        fail(connection, cause);
        return;
    }
    close_socket(connection);
    if (connection->waiting > 0)
        open_socket(connection);
}

static bool should_try_again(int error)
{
    return error == EAGAIN || error == EINTR;
}

static const char *failure_of(const struct lio_redis_connection *connection)
{
    return connection->tls != NULL ? lio_tls_cause(connection->tls) : strerror(errno);
}

static bool awaits_handshake(const struct lio_redis_connection *connection)
{
    return connection->tls != NULL && !SSL_is_init_finished(connection->tls) &&
           SSL_want_read(connection->tls);
}

/* Writes as many of the calls as one system call takes. */
static ssize_t write_calls(const struct lio_redis_connection *connection,
                           struct lio_redis_calls *calls)
{
    struct iovec parts[IOV_MAX];
    struct msghdr message = {.msg_iov = parts};
    size_t skip = connection->written;
    for (struct lio_redis_call *call = STAILQ_FIRST(calls);
         call != NULL && message.msg_iovlen < IOV_MAX; call = STAILQ_NEXT(call, link)) {
        parts[message.msg_iovlen++] = (struct iovec){call->request + skip, call->size - skip};
        skip = 0;
    }
    if (connection->tls != NULL)
        return lio_tls_write(connection->tls, parts, message.msg_iovlen);
    return sendmsg(connection->socket->fd, &message, MSG_NOSIGNAL);
}

static void mark_written(struct lio_redis_connection *connection, struct lio_redis_calls *calls,
                         size_t size)
{
    connection->written += size;
    while (!STAILQ_EMPTY(calls) && connection->written >= STAILQ_FIRST(calls)->size) {
        struct lio_redis_call *call = lio_redis_calls_pop(calls);
        connection->written -= call->size;
        STAILQ_INSERT_TAIL(&connection->sent, call, link);
    }
}

static void flush(void *context)
{
    struct lio_redis_connection *connection = context;
    struct lio_redis_calls *calls =
        connection->state == READY ? &connection->unsent : &connection->greeting;
    while (!STAILQ_EMPTY(calls)) {
        lio_watchdog_expect(&connection->watchdog);
        ssize_t size = write_calls(connection, calls);
        if (size < 0 && should_try_again(errno))
            break;
        if (size < 0) {
            on_broken(connection, failure_of(connection));
            return;
        }
        mark_written(connection, calls, (size_t)size);
    }
    lio_watch_want_write(connection->watch, !STAILQ_EMPTY(calls) && !awaits_handshake(connection));
}

static void on_greeting_reply(struct lio_redis_connection *connection, const redisReply *reply)
{
    free(lio_redis_calls_pop(&connection->sent));
    if (reply->type == REDIS_REPLY_ERROR) {
        /* That error quotes the command's arguments, and so the password. */
        bool unknown = strstr(reply->str, "unknown command") != NULL;
        fail(connection, unknown ? "the server does not know AUTH or PING" : reply->str);
    } else if (STAILQ_EMPTY(&connection->sent) && STAILQ_EMPTY(&connection->greeting)) {
        connection->state = READY;
        lio_defer_flush(connection->loop, &connection->flush, flush, connection);
        lio_health_set_up(&connection->health);
    }
}

static void on_reply(struct lio_redis_connection *connection, const redisReply *reply)
{
    if (reply->type == REDIS_REPLY_ERROR && !connection->in_cluster &&
        strstr(reply->str, "READONLY ") != NULL) {
        fail(connection, "the server is a replica (READONLY)");
        return;
    }
    char cause[LIO_CAUSE_SIZE];
    struct lio_redis_result result = {.connection = connection->number, .servers = 1};
    if (reply->type == REDIS_REPLY_ERROR) {
        lio_cause_copy(cause, reply->str);
        result.status = LIO_REFUSED;
        result.cause = cause;
    } else {
        result.reply = reply;
    }
    connection->waiting--;
    connection->on_return(connection->context, lio_redis_calls_pop(&connection->sent), &result);
}

/* Returns false if the socket was closed. */
static bool parse(struct lio_redis_connection *connection, const char *data, size_t size)
{
    redisReader *reader = connection->socket->reader;
    redisReaderFeed(reader, data, size); /* a failure shows below */
    for (void *reply; redisReaderGetReply(reader, &reply) == REDIS_OK;) {
        if (reply == NULL)
            return true;
        if (STAILQ_EMPTY(&connection->sent))
            fail(connection, "the server sent a reply that nothing asked for");
        else if (connection->state == READY)
            on_reply(connection, reply);
        else
            on_greeting_reply(connection, reply);
        freeReplyObject(reply);
        if (connection->state == CLOSED)
            return false;
    }
    fail(connection, reader->errstr);
    return false;
}

static void on_readable(void *context)
{
    struct lio_redis_connection *connection = context;
    if (awaits_handshake(connection)) {
        flush(connection);
        return;
    }
    ssize_t size = connection->tls != NULL
                       ? lio_tls_read(connection->tls, connection->input, READ_SIZE)
                       : recv(connection->socket->fd, connection->input, READ_SIZE, 0);
    if (size < 0 && should_try_again(errno))
        return;
    if (size <= 0) {
        on_broken(connection,
                  size < 0 ? failure_of(connection) : "the server closed the connection");
        return;
    }
    for (ssize_t at = 0; at < size; at += SLICE_SIZE)
        if (!parse(connection, connection->input + at, (size_t)MIN(SLICE_SIZE, size - at)))
            return;
    if (connection->state == READY && connection->waiting == 0)
        lio_watchdog_stop(&connection->watchdog);
    else
        lio_watchdog_restart(&connection->watchdog);
}

static void add_greeting(struct lio_redis_connection *connection, const char *const words[3])
{
    struct lio_redis_arg args[3];
    size_t count = 0;
    for (size_t i = 0; i < 3; i++)
        if (words[i] != NULL)
            args[count++] = lio_redis_text(words[i]);
    struct lio_redis_call *call = lio_redis_call_new((struct lio_redis_args){args, count},
                                                     (struct lio_redis_args){0}, NULL, NULL);
    STAILQ_INSERT_TAIL(&connection->greeting, call, link);
}

static void *start(const char *host, int port)
{
    redisContext *socket = lio_check(redisConnectNonBlock(host, port));
    if (socket->err == 0)
        fcntl(socket->fd, F_SETFD, FD_CLOEXEC);
    socket->reader->maxbuf = READ_SIZE; /* else it frees its buffer after most replies */
    return socket;
}

static void on_started(void *context, void *socket)
{
    struct lio_redis_connection *connection = context;
    connection->offload = NULL;
    connection->socket = socket;
    if (connection->socket->err != 0) {
        fail(connection, connection->socket->errstr);
        return;
    }
    connection->watch =
        lio_watch_new(connection->loop, connection->socket->fd, on_readable, flush, connection);
    if (connection->watch == NULL) {
        fail(connection, "no file descriptor is left");
        return;
    }
    const struct lio_redis_tls *security = connection->security;
    if (security != NULL && security->context == NULL) {
        fail(connection, security->failure);
        return;
    }
    if (security != NULL) {
        bool by_name =
            lio_is_ip_address(connection->host) && !lio_is_ip_address(security->given_host);
        connection->tls = lio_tls_new(security->context, connection->socket->fd,
                                      by_name ? security->given_host : connection->host);
    }
    if (connection->password != NULL)
        add_greeting(connection, (const char *[3]){"AUTH", connection->user, connection->password});
    add_greeting(connection, (const char *[3]){"PING"});
    lio_watch_want_write(connection->watch, true);
    lio_watchdog_restart(&connection->watchdog);
}

static void discard(void *socket)
{
    redisFree(socket);
}

static void open_socket(void *context)
{
    static const struct lio_offload_steps steps = {start, on_started, discard};

    struct lio_redis_connection *connection = context;
    connection->state = OPENING;
    connection->offload =
        lio_offload_start(connection->loop, &steps, connection->host, connection->port, connection);
    lio_timer_stop(connection->loop, &connection->retry);
    lio_watchdog_restart(&connection->watchdog);
}

struct lio_redis_connection *lio_redis_connection_new(struct lio_loop *loop,
                                                      const struct lio_redis_options *options,
                                                      const struct lio_redis_tls *tls,
                                                      uint64_t first_number,
                                                      lio_redis_return_fn *on_return, void *context)
{
    struct lio_redis_connection *connection = lio_zalloc(sizeof *connection);
    connection->loop = loop;
    connection->host = lio_strdup(options->addresses->host);
    connection->port = options->addresses->port;
    connection->user = lio_strdup(options->user);
    connection->password = lio_strdup(options->password);
    connection->security = tls;
    connection->in_cluster = options->cluster;
    connection->max_waiting = options->max_waiting;
    connection->on_return = on_return;
    connection->context = context;
    connection->number = first_number;
    connection->watchdog = (struct lio_watchdog){
        .loop = loop,
        .timeout_ms = options->timeout_ms,
        .on_silence = on_silence,
        .context = connection,
    };
    connection->health.on_state = options->on_state;
    connection->health.context = options->context;
    STAILQ_INIT(&connection->greeting);
    STAILQ_INIT(&connection->unsent);
    STAILQ_INIT(&connection->sent);
    STAILQ_INIT(&connection->rejected);
    lio_timer_start(loop, &connection->retry, 0, open_socket, connection);
    return connection;
}

void lio_redis_connection_free(struct lio_redis_connection *connection)
{
    connection->health.on_state = NULL;
    fail(connection, "the client is closing");
    while (!STAILQ_EMPTY(&connection->rejected))
        fail_rejected(connection);
    lio_task_cancel(connection->loop, &connection->fail_rejected);
    lio_timer_stop(connection->loop, &connection->retry);
    free(connection->host);
    free(connection->user);
    free(connection->password);
    free(connection);
}

static enum lio_status admission(const struct lio_redis_connection *connection)
{
    if (connection->health.down)
        return LIO_UNAVAILABLE;
    return connection->waiting < connection->max_waiting ? LIO_OK : LIO_FULL;
}

void lio_redis_connection_submit(struct lio_redis_connection *connection,
                                 struct lio_redis_call *call)
{
    enum lio_status status = admission(connection);
    if (status != LIO_OK) {
        reject(connection, call, status);
        return;
    }
    STAILQ_INSERT_TAIL(&connection->unsent, call, link);
    connection->waiting++;
    if (connection->state == READY)
        lio_defer_flush(connection->loop, &connection->flush, flush, connection);
    else if (connection->state == CLOSED)
        open_socket(connection);
}

uint64_t lio_redis_connection_number(const struct lio_redis_connection *connection)
{
    return admission(connection) == LIO_OK ? connection->number : 0;
}

bool lio_redis_connection_is_idle(const struct lio_redis_connection *connection)
{
    return connection->waiting == 0 && STAILQ_EMPTY(&connection->rejected);
}

#include "connection.h"

#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <nghttp2/nghttp2.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/mem.h"

enum {
    WINDOW_SIZE = 1 << 30, /* flow control is never what limits a run */
    READ_SIZE = 256 * 1024,
    STREAMS_MAX = 100, /* the server's limit */
};

struct connection {
    int fd;
    nghttp2_session *session;
    struct buf unsent;
    int calls;    /* that await their answer */
    bool touched; /* since the last flush */
};

static ssize_t checked(ssize_t result)
{
    if (result < 0)
        errx(1, "HTTP/2: %s", nghttp2_strerror((int)result));
    return result;
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_size, const uint8_t *value, size_t value_size, uint8_t flags,
                     void *context)
{
    (void)name_size, (void)value_size, (void)flags, (void)context;
    struct call *call = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
    if (strcmp((const char *)name, ":status") == 0)
        call->status = (int)strtol((const char *)value, NULL, 10);
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t stream, const uint8_t *data,
                   size_t size, void *context)
{
    (void)flags, (void)context;
    struct call *call = nghttp2_session_get_stream_user_data(session, stream);
    buf_add(&call->answer, data, size);
    return 0;
}

static int on_close(nghttp2_session *session, int32_t stream, uint32_t error, void *context)
{
    struct connection *connection = context;
    struct call *call = nghttp2_session_get_stream_user_data(session, stream);
    connection->calls--;
    if (error != NGHTTP2_NO_ERROR)
        call->status = 0;
    call->done(call);
    return 0;
}

static nghttp2_session *new_session(struct connection *connection)
{
    nghttp2_session *session;
    nghttp2_session_callbacks *callbacks;
    checked(nghttp2_session_callbacks_new(&callbacks));
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
    checked(nghttp2_session_client_new(&session, callbacks, connection));
    nghttp2_session_callbacks_del(callbacks);

    nghttp2_settings_entry window = {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, WINDOW_SIZE};
    checked(nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, &window, 1));
    checked(nghttp2_session_set_local_window_size(session, NGHTTP2_FLAG_NONE, 0, WINDOW_SIZE));
    return session;
}

struct connection *connection_new(uint16_t port, int epoll)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) != 0)
        err(1, "cannot connect to port %u", port);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));

    struct connection *connection = mem_new(sizeof *connection);
    connection->fd = fd;
    connection->session = new_session(connection);
    struct epoll_event event = {EPOLLIN | EPOLLOUT | EPOLLET, {.ptr = connection}};
    if (epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event) != 0)
        err(1, "cannot watch a connection");
    return connection;
}

void connection_free(struct connection *connection)
{
    nghttp2_session_del(connection->session);
    buf_fini(&connection->unsent);
    close(connection->fd);
    free(connection);
}

static ssize_t read_body(nghttp2_session *session, int32_t stream, uint8_t *out, size_t room,
                         uint32_t *flags, nghttp2_data_source *source, void *context)
{
    (void)session, (void)stream, (void)context;
    struct call *call = source->ptr;
    size_t size = strnlen(call->body + call->body_sent, room);
    memcpy(out, call->body + call->body_sent, size);
    call->body_sent += size;
    if (call->body[call->body_sent] == '\0')
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    return (ssize_t)size;
}

static nghttp2_nv header(const char *name, const char *value)
{
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value),
                        NGHTTP2_NV_FLAG_NO_COPY_NAME | NGHTTP2_NV_FLAG_NO_COPY_VALUE};
}

static bool is_put(const struct call *call)
{
    /* And so neither /post nor /reports. */
    return strchr(call->path + 1, '/') != NULL && strstr(call->path, "/messages") == NULL;
}

bool connection_is_full(const struct connection *connection)
{
    return connection->calls >= STREAMS_MAX;
}

void connection_send(struct connection *connection, struct call *call)
{
    nghttp2_nv headers[] = {
        header(":method", call->body == NULL ? "GET"
                          : is_put(call)     ? "PUT"
                                             : "POST"),
        header(":scheme", "http"),
        header(":authority", "127.0.0.1"),
        header(":path", call->path),
        header("authorization", call->token),
        header("content-type", "application/json"),
    };
    nghttp2_data_provider body = {.source.ptr = call, .read_callback = read_body};
    size_t count = ARRAY_SIZE(headers) - (call->body == NULL);
    call->body_sent = 0;
    call->status = 0;
    call->answer.size = 0;
    connection->calls++;
    connection->touched = true;
    checked(nghttp2_submit_request(connection->session, NULL, headers, count,
                                   call->body != NULL ? &body : NULL, call));
}

static void write_unsent(struct connection *connection)
{
    struct buf *unsent = &connection->unsent;
    ssize_t sent = send(connection->fd, unsent->data, unsent->size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN)
        err(1, "cannot send");
    if (sent > 0) {
        unsent->size -= (size_t)sent;
        memmove(unsent->data, unsent->data + sent, unsent->size);
    }
}

void connection_flush(struct connection *connection)
{
    if (!connection->touched)
        return;
    connection->touched = false;
    const uint8_t *data;
    ssize_t size;
    while ((size = checked(nghttp2_session_mem_send(connection->session, &data))) > 0)
        buf_add(&connection->unsent, data, (size_t)size);
    if (connection->unsent.size > 0)
        write_unsent(connection);
}

void connection_receive(struct connection *connection)
{
    static uint8_t data[READ_SIZE];
    connection->touched = true;
    for (ssize_t size = sizeof data; size == sizeof data;) {
        size = recv(connection->fd, data, sizeof data, MSG_DONTWAIT);
        if (size == 0)
            errx(1, "the server closed a connection");
        if (size < 0 && errno != EAGAIN)
            err(1, "cannot receive");
        if (size > 0)
            checked(nghttp2_session_mem_recv(connection->session, data, (size_t)size));
    }
}

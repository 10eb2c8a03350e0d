#include "loopio/watch.h"

#include <fcntl.h>
#include <h2o/socket.h>
#include <stdlib.h>

#include "loop_private.h"
#include "mem.h"

struct lio_watch {
    struct lio_loop *loop;
    int fd;
    h2o_socket_t *socket;
    lio_fn *on_readable;
    lio_fn *on_writable;
    void *context;
    bool wants_write; /* h2o cannot take back a request to be told */
};

static void tell_readable(h2o_socket_t *socket, const char *error)
{
    (void)error;
    struct lio_watch *watch = socket->data;
    watch->on_readable(watch->context);
}

static void tell_writable(h2o_socket_t *socket, const char *error)
{
    (void)error;
    struct lio_watch *watch = socket->data;
    if (watch->wants_write)
        watch->on_writable(watch->context);
    /* The watch may be gone, but h2o keeps a closed socket until it next polls. */
    if (socket->data != NULL)
        lio_watch_want_write(watch, watch->wants_write);
}

struct lio_watch *lio_watch_new(struct lio_loop *loop, int fd, lio_fn *on_readable,
                                lio_fn *on_writable, void *context)
{
    int duplicate = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (duplicate < 0)
        return NULL;
    struct lio_watch *watch = lio_zalloc(sizeof *watch);
    *watch = (struct lio_watch){
        .loop = loop,
        .fd = duplicate,
        .socket =
            h2o_evloop_socket_create(lio_loop_h2o(loop), duplicate, H2O_SOCKET_FLAG_DONT_READ),
        .on_readable = on_readable,
        .on_writable = on_writable,
        .context = context,
    };
    watch->socket->data = watch;
    lio_set_urgent(loop, duplicate, true);
    lio_watch_want_read(watch, true);
    return watch;
}

void lio_watch_want_read(struct lio_watch *watch, bool wanted)
{
    if (wanted)
        h2o_socket_read_start(watch->socket, tell_readable);
    else
        h2o_socket_read_stop(watch->socket);
}

void lio_watch_want_write(struct lio_watch *watch, bool wanted)
{
    watch->wants_write = wanted;
    if (wanted && !h2o_socket_is_writing(watch->socket))
        h2o_socket_notify_write(watch->socket, tell_writable);
}

void lio_watch_free(struct lio_watch *watch)
{
    if (watch == NULL)
        return;
    watch->socket->data = NULL;
    lio_set_urgent(watch->loop, watch->fd, false);
    h2o_socket_close(watch->socket);
    free(watch);
}

/*
 * h2o bounds neither its connections nor what they hold, and waits for ever for a client to read.
 * Three rules do, and each makes the client that causes the cost pay for it:
 *
 *  - At the limit of connections, a new one takes the place of the one that has been quiet for
 *    longest. While all are in use, new ones wait in the kernel's queue.
 *  - A connection that waits for its client, and finishes no request within the timeout, is cut.
 *  - Over the limit of memory, the connection that has held the most for the longest is cut.
 *
 * Answers are counted as they are made. Requests' buffers show only in a sweep, which is also the
 * clock here, so that no client is blamed for a pause of this process.
 */
#include "http/connections.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "base/mem.h"
#include "base/metrics.h"
#include "http/h2o_private.h"

enum {
    SWEEP_MS = 200,
    QUIET_SWEEPS = 1000 / SWEEP_MS, /* before which the next request may well be on its way */
};

struct connection {
    struct socket_watch watch;
    TAILQ_ENTRY(connection) link;
    struct connections *all;
    int fd;
    bool used; /* it has brought a request */
    bool cut;
    size_t unanswered;
    size_t unread;
    size_t unread_bytes;
    size_t request_bytes;   /* as of the last sweep */
    int64_t active_at;      /* the sweep in which a request last began or ended */
    int64_t stalled_sweeps; /* since then, and in a row, that found it waiting for its client */
};

struct connections {
    struct lio_loop *loop;
    h2o_accept_ctx_t *accepting;
    struct connection_limits limits;
    TAILQ_HEAD(, connection) live; /* the quietest first */
    size_t live_count;
    size_t open_count; /* with those that are cut, which h2o has yet to close */
    size_t bytes;      /* held by the live ones */
    struct lio_timer sweep_timer;
    int64_t sweeps;
};

static struct connection *connection_of(struct socket_watch *watch)
{
    return CONTAINER_OF(watch, struct connection, watch);
}

static size_t bytes_held(const struct connection *connection)
{
    return connection->unread_bytes + connection->request_bytes;
}

static void unlist(struct connection *connection)
{
    struct connections *all = connection->all;
    TAILQ_REMOVE(&all->live, connection, link);
    all->live_count--;
    all->bytes -= bytes_held(connection);
}

static void cut(struct connection *connection, enum metric cause)
{
    /* With a reset, the kernel drops what the client has not read. */
    static const struct linger reset = {.l_onoff = 1};
    if (connection->unread > 0)
        setsockopt(connection->fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    shutdown(connection->fd, SHUT_RDWR);
    unlist(connection);
    connection->cut = true;
    metrics_add(cause, 1);
}

/* Memory and time. ----------------------------------------------------------------------------- */

static uint64_t burden(const struct connection *connection)
{
    return bytes_held(connection) * (uint64_t)(1 + connection->stalled_sweeps);
}

static void shed_memory(struct connections *all)
{
    while (all->bytes > all->limits.bytes) {
        struct connection *worst = TAILQ_FIRST(&all->live);
        for (struct connection *each = worst; each != NULL; each = TAILQ_NEXT(each, link))
            if (burden(each) > burden(worst))
                worst = each;
        cut(worst, METRIC_CUT_FOR_MEMORY);
    }
}

static void count_request(struct socket_watch *watch, size_t bytes)
{
    struct connection *connection = connection_of(watch);
    if (connection->cut)
        return;
    connection->request_bytes += bytes;
    connection->all->bytes += bytes;
}

static void count_requests(struct connections *all)
{
    for (struct connection *each = TAILQ_FIRST(&all->live); each != NULL;
         each = TAILQ_NEXT(each, link)) {
        all->bytes -= each->request_bytes;
        each->request_bytes = 0;
    }
    visit_held_requests(all->accepting->ctx, count_request);
}

static bool waits_for_client(const struct connection *connection)
{
    return connection->unanswered == 0 &&
           (!connection->used || connection->request_bytes > 0 || connection->unread > 0);
}

static void cut_stalled(struct connections *all)
{
    for (struct connection *each = TAILQ_FIRST(&all->live), *next; each != NULL; each = next) {
        next = TAILQ_NEXT(each, link);
        each->stalled_sweeps = waits_for_client(each) ? each->stalled_sweeps + 1 : 0;
        if ((each->stalled_sweeps - 1) * SWEEP_MS >= all->limits.timeout_ms)
            cut(each, METRIC_CUT_FOR_TIME);
    }
}

static void sweep(void *context)
{
    struct connections *all = context;
    all->sweeps++;
    count_requests(all);
    cut_stalled(all);
    shed_memory(all);
    if (all->live_count > 0)
        lio_timer_start(all->loop, &all->sweep_timer, SWEEP_MS, sweep, all);
}

/* Opening and closing. ------------------------------------------------------------------------- */

struct connections *connections_new(struct lio_loop *loop, h2o_accept_ctx_t *accepting,
                                    struct connection_limits limits)
{
    struct connections *all = mem_new(sizeof *all);
    all->loop = loop;
    all->accepting = accepting;
    all->limits = limits;
    TAILQ_INIT(&all->live);
    return all;
}

void connections_free(struct connections *all)
{
    lio_timer_stop(all->loop, &all->sweep_timer);
    free(all);
}

bool connections_are_closed(const struct connections *all)
{
    return all->open_count == 0;
}

static struct connection *quietest(const struct connections *all)
{
    struct connection *first = TAILQ_FIRST(&all->live);
    while (first != NULL && first->unanswered > 0)
        first = TAILQ_NEXT(first, link);
    return first != NULL && all->sweeps - first->active_at > QUIET_SWEEPS ? first : NULL;
}

bool connections_have_room(const struct connections *all)
{
    return all->live_count < all->limits.count || quietest(all) != NULL;
}

bool connections_close_quietest(struct connections *all)
{
    struct connection *connection = quietest(all);
    if (connection != NULL)
        cut(connection, METRIC_CUT_FOR_ROOM);
    return connection != NULL;
}

static void on_closed(void *watch)
{
    struct connection *connection = connection_of(watch);
    if (!connection->cut)
        unlist(connection);
    connection->all->open_count--;
    free(connection);
}

void connections_add(struct connections *all, h2o_socket_t *socket)
{
    if (all->live_count >= all->limits.count)
        connections_close_quietest(all);
    struct connection *connection = mem_new(sizeof *connection);
    connection->all = all;
    connection->fd = h2o_socket_get_fd(socket);
    connection->active_at = all->sweeps;
    TAILQ_INSERT_TAIL(&all->live, connection, link);
    all->live_count++;
    all->open_count++;
    if (!lio_timer_is_running(&all->sweep_timer))
        lio_timer_start(all->loop, &all->sweep_timer, SWEEP_MS, sweep, all);
    serve_socket(all->accepting, socket, &connection->watch, on_closed);
}

void connections_shut(const struct connections *all, int how)
{
    for (const struct connection *each = TAILQ_FIRST(&all->live); each != NULL;
         each = TAILQ_NEXT(each, link))
        shutdown(each->fd, how);
}

/* Requests. ------------------------------------------------------------------------------------ */

static void note_progress(struct connection *connection)
{
    struct connections *all = connection->all;
    connection->active_at = all->sweeps;
    connection->stalled_sweeps = 0;
    TAILQ_REMOVE(&all->live, connection, link);
    TAILQ_INSERT_TAIL(&all->live, connection, link);
}

struct connection *connection_begin_request(const h2o_req_t *request)
{
    struct connection *connection = connection_of(watch_of_request(request));
    connection->used = true;
    connection->unanswered++;
    if (!connection->cut)
        note_progress(connection);
    return connection;
}

bool connection_answer(struct connection *connection, size_t bytes)
{
    connection->unanswered--;
    connection_hold(connection, bytes);
    return !connection->cut;
}

void connection_end_request(struct connection *connection, bool answered, size_t bytes)
{
    if (answered)
        connection_release(connection, bytes);
    else
        connection->unanswered--;
    if (!connection->cut)
        note_progress(connection);
}

bool connection_has_hung_up(const struct connection *connection)
{
    struct pollfd socket = {.fd = connection->fd, .events = POLLRDHUP};
    return poll(&socket, 1, 0) > 0;
}

void connection_hold(struct connection *connection, size_t bytes)
{
    if (connection->cut)
        return;
    connection->unread++;
    connection->unread_bytes += bytes;
    connection->all->bytes += bytes;
    shed_memory(connection->all);
}

void connection_release(struct connection *connection, size_t bytes)
{
    if (connection->cut)
        return;
    connection->unread--;
    connection->unread_bytes -= bytes;
    connection->all->bytes -= bytes;
}

void connection_cut_for_time(struct connection *connection)
{
    if (!connection->cut)
        cut(connection, METRIC_CUT_FOR_TIME);
}

bool connection_is_unanswered(const struct connection *connection)
{
    struct tcp_info info;
    socklen_t size = sizeof info;
    return getsockopt(connection->fd, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 &&
           info.tcpi_retransmits > 1;
}

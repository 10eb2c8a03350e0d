/*
 * A connection runs its queries in order, and what has been sent cannot be taken back. So scans
 * wait here, and go out only while some connection has little to do:
 *
 *  - A scan weighs from 1 to FULL_LOAD, by its probes. Light ones share a pipeline, which keeps the
 *    server busy between round trips. A heavy one fills its connection, so none is sent behind it.
 *  - Users take turns, and one user fills at most half of the connections.
 *  - A scan whose requester has left is not sent. If it is running, its connection is closed after
 *    one or two sweeps, unless a scan that is still wanted shares that.
 */
#include "store/pg/scan_queue.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "base/map.h"
#include "base/mem.h"

enum {
    PROBES_PER_WEIGHT = 128,
    FULL_LOAD = 16,                    /* of one connection */
    USER_WAITING_MAX = 16 * FULL_LOAD, /* by weight */
    SCANS_MAX = 1024,
    SWEEP_MS = 250,
};

struct scan {
    STAILQ_ENTRY(scan) link;
    struct scan_queue *queue;
    struct share *share;
    const struct requester *requester;
    size_t weight;
    const char *sql;
    struct lio_pg_params params;
    lio_pg_fn *done;
    void *context;
    uint64_t sent_at; /* the count of sweeps by then */

    struct lio_task rejection;
    struct lio_pg_result result; /* of that */
};

STAILQ_HEAD(scans, scan);

/* One user's scans. It exists while they have any. */
struct share {
    TAILQ_ENTRY(share) link;
    int64_t user;
    struct scans waiting;
    size_t waiting_weight;
    size_t running_weight;
};

struct scan_queue {
    struct lio_loop *loop;
    struct lio_pg *pg;
    size_t connections;
    struct map shares;         /* by user */
    TAILQ_HEAD(, share) turns; /* those with waiting scans, the next first */
    size_t count;              /* waiting or running */
    size_t running_weight;
    struct lio_timer sweep_timer;
    uint64_t sweeps;
};

struct scan_queue *scan_queue_new(struct lio_loop *loop, struct lio_pg *pg, size_t connections)
{
    struct scan_queue *queue = mem_new(sizeof *queue);
    *queue = (struct scan_queue){.loop = loop, .pg = pg, .connections = connections};
    TAILQ_INIT(&queue->turns);
    return queue;
}

void scan_queue_free(struct scan_queue *queue)
{
    lio_timer_stop(queue->loop, &queue->sweep_timer);
    map_fini(&queue->shares);
    free(queue);
}

static void end_scan(struct scan *scan, const struct lio_pg_result *result)
{
    scan->done(scan->context, result);
    lio_pg_params_fini(&scan->params);
    free(scan);
}

static void end_rejected(void *context)
{
    struct scan *scan = context;
    end_scan(scan, &scan->result);
}

static void reject(struct scan *scan, enum lio_status status, const char *cause)
{
    scan->result = (struct lio_pg_result){.status = status, .cause = cause};
    lio_defer(scan->queue->loop, &scan->rejection, end_rejected, scan);
}

/* Turns. --------------------------------------------------------------------------------------- */

/* Gives a share that has been taken out of the turns the last one, or frees it if it is empty. */
static void put_back(struct scan_queue *queue, struct share *share)
{
    if (share->waiting_weight > 0)
        TAILQ_INSERT_TAIL(&queue->turns, share, link);
    else if (share->running_weight == 0)
        free(map_remove(&queue->shares, share->user));
}

static void take_out(struct scan_queue *queue, struct share *share)
{
    if (share->waiting_weight > 0)
        TAILQ_REMOVE(&queue->turns, share, link);
}

/* The app's scans are made for many users, so only the turns hold it back. */
static struct share *next_turn(const struct scan_queue *queue)
{
    if (queue->running_weight >= queue->connections * FULL_LOAD)
        return NULL;
    size_t most = MAX(queue->connections / 2, 1) * FULL_LOAD;
    struct share *share = TAILQ_FIRST(&queue->turns);
    while (share != NULL && share->user != 0 && share->running_weight >= most)
        share = TAILQ_NEXT(share, link);
    return share;
}

static lio_pg_fn on_result;

static void send_scan(struct scan_queue *queue, struct scan *scan)
{
    const struct error *ended = requester_check(scan->requester);
    if (ended != NULL) {
        queue->count--;
        reject(scan, LIO_UNAVAILABLE, ended->detail);
        return;
    }
    scan->share->running_weight += scan->weight;
    queue->running_weight += scan->weight;
    scan->sent_at = queue->sweeps;
    lio_pg_query_weighted(queue->pg, scan->weight, scan->sql, &scan->params, on_result, scan);
}

static void send_what_fits(struct scan_queue *queue)
{
    for (struct share *share; (share = next_turn(queue)) != NULL;) {
        struct scan *scan = STAILQ_FIRST(&share->waiting);
        take_out(queue, share);
        STAILQ_REMOVE_HEAD(&share->waiting, link);
        share->waiting_weight -= scan->weight;
        send_scan(queue, scan);
        put_back(queue, share);
    }
}

static void on_result(void *context, const struct lio_pg_result *result)
{
    struct scan *scan = context;
    struct scan_queue *queue = scan->queue;
    take_out(queue, scan->share);
    scan->share->running_weight -= scan->weight;
    queue->running_weight -= scan->weight;
    queue->count--;
    put_back(queue, scan->share);
    send_what_fits(queue);
    end_scan(scan, result);
}

/* Coming and going. ---------------------------------------------------------------------------- */

/* Most scans end sooner than a new connection would open. */
static bool is_unwanted(void *context)
{
    const struct scan *scan = context;
    return scan->queue->sweeps - scan->sent_at > 1 && requester_check(scan->requester) != NULL;
}

static void sweep(void *context)
{
    struct scan_queue *queue = context;
    queue->sweeps++;
    lio_pg_abandon(queue->pg, is_unwanted);
    if (queue->count > 0)
        lio_timer_start(queue->loop, &queue->sweep_timer, SWEEP_MS, sweep, queue);
}

static struct share *share_of(struct scan_queue *queue, int64_t user)
{
    struct share *share = map_get(&queue->shares, user);
    if (share == NULL) {
        share = mem_new(sizeof *share);
        share->user = user;
        STAILQ_INIT(&share->waiting);
        map_set(&queue->shares, user, share);
    }
    return share;
}

static bool has_room(const struct scan_queue *queue, int64_t user)
{
    const struct share *share = user != 0 ? map_get(&queue->shares, user) : NULL;
    return queue->count < SCANS_MAX && (share == NULL || share->waiting_weight < USER_WAITING_MAX);
}

void scan_queue_add(struct scan_queue *queue, struct scan_request request, const char *sql,
                    struct lio_pg_params *params, lio_pg_fn *done, void *context)
{
    struct scan *scan = mem_new(sizeof *scan);
    *scan = (struct scan){
        .queue = queue,
        .requester = request.requester,
        .weight = MIN(1 + request.probes / PROBES_PER_WEIGHT, FULL_LOAD),
        .sql = sql,
        .done = done,
        .context = context,
    };
    if (params != NULL) {
        scan->params = *params;
        *params = (struct lio_pg_params){0};
    }
    int64_t user = request.requester != NULL ? request.requester->user : 0;
    if (!has_room(queue, user)) {
        reject(scan, LIO_FULL, "too many scans are waiting");
        return;
    }
    struct share *share = scan->share = share_of(queue, user);
    if (share->waiting_weight == 0)
        TAILQ_INSERT_TAIL(&queue->turns, share, link);
    STAILQ_INSERT_TAIL(&share->waiting, scan, link);
    share->waiting_weight += scan->weight;
    queue->count++;
    send_what_fits(queue);
    if (!lio_timer_is_running(&queue->sweep_timer))
        lio_timer_start(queue->loop, &queue->sweep_timer, SWEEP_MS, sweep, queue);
}

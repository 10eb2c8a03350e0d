#include "store/pg/batch.h"

#include <loopio/throttle.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "base/join.h"
#include "base/map.h"
#include "base/mem.h"
#include "feed/pacer.h"
#include "store/pg/routed.h"
#include "store/pg/shard_calls.h"

enum {
    BATCH_CALLS_MAX = 256,
    BATCH_LOOKUPS_MAX = 1024, /* they take no lock, and a busy loop sends one batch a turn */
    QUEUE_CALLS_MAX = 16384,  /* calls beyond these are refused as overload */
};

/* In place of a shard. All the calls of a statement have the same, or else a shard each. */
enum {
    NO_SHARD = -1,
    EVERY_SHARD = -2, /* of the server */
};

struct caller {
    int shard;
    void *result;
    done_fn *done;
    void *context;
};

struct batch {
    STAILQ_ENTRY(batch) link;
    struct lio_pg_params params;
    int64_t map_version; /* by which its calls were routed */
    size_t count;
    struct caller callers[];
};

/*
 * What the queues with one gap share. They end their waits together and judge them together, or the
 * answers of one would bring calls to another, and a few clients would pass for a crowd.
 */
struct pacing {
    struct pacer pacer;
    SLIST_HEAD(, queue) waiting;
};

/* The calls of one statement on one server. */
struct queue {
    struct store *store;
    const struct batch_statement *statement;
    int node;
    STAILQ_HEAD(, batch) unsent;
    size_t unsent_count;
    struct batch *open; /* the last unsent one */
    struct batch *sent;
    struct lio_throttle sending;
    struct pacing *pacing;
    SLIST_ENTRY(queue) next_waiting;
    bool is_waiting;
    int64_t sent_us; /* when the last batch went */
    int gap_ms;      /* after it */
};

struct refusal {
    struct lio_task task;
    struct queue *queue;
    struct caller caller;
};

static void send_next(void *context);

/* Kept among the queues, whose keys are far above any gap. */
static struct pacing *pacing_for(struct store *store, int gap_ms)
{
    struct pacing *pacing = map_get(store_batch_queues(store), gap_ms);
    if (pacing == NULL) {
        pacing = mem_new(sizeof *pacing);
        pacing->pacer.gap_us = gap_ms * INT64_C(1000);
        map_set(store_batch_queues(store), gap_ms, pacing);
    }
    return pacing;
}

static struct queue *queue_for(struct store *store, const struct batch_statement *statement,
                               int node)
{
    int64_t key = (int64_t)((uint64_t)(uintptr_t)statement * SERVERS_MAX + (uint64_t)node);
    struct queue *queue = map_get(store_batch_queues(store), key);
    if (queue == NULL) {
        queue = mem_new(sizeof *queue);
        *queue = (struct queue){.store = store, .statement = statement, .node = node};
        queue->sending =
            (struct lio_throttle){.loop = store_loop(store), .run = send_next, .context = queue};
        queue->gap_ms = statement->gap_ms;
        queue->pacing = pacing_for(store, statement->gap_ms);
        STAILQ_INIT(&queue->unsent);
        map_set(store_batch_queues(store), key, queue);
    }
    return queue;
}

static void finish(struct queue *queue, const struct caller *caller, const struct error *error)
{
    store_release(queue->store);
    caller->done(caller->context, error);
}

static size_t batch_capacity(const struct queue *queue)
{
    return queue->statement->statement.lane == STORE_LOOKUP ? BATCH_LOOKUPS_MAX : BATCH_CALLS_MAX;
}

/* No request waits for a write that has a long gap and no result. */
static size_t calls_worth_sending(const struct queue *queue)
{
    const struct batch_statement *statement = queue->statement;
    bool is_awaited = statement->gap_ms <= WRITE_GAP_MS || statement->statement.read != NULL;
    return is_awaited ? CALLS_WORTH_A_COMMIT : batch_capacity(queue);
}

static void wait_for_gap(struct queue *queue)
{
    lio_throttle_ask(&queue->sending);
    if (!queue->is_waiting && lio_timer_is_running(&queue->sending.timer)) {
        queue->is_waiting = true;
        SLIST_INSERT_HEAD(&queue->pacing->waiting, queue, next_waiting);
    }
}

static void end_waits(struct pacing *pacing)
{
    for (struct queue *queue; (queue = SLIST_FIRST(&pacing->waiting)) != NULL;) {
        SLIST_REMOVE_HEAD(&pacing->waiting, next_waiting);
        queue->is_waiting = false;
        if (lio_timer_is_running(&queue->sending.timer))
            lio_throttle_hurry(&queue->sending);
    }
}

static void send_soon(struct queue *queue)
{
    if (queue->sent != NULL || queue->unsent_count == 0)
        return;
    int64_t now_us = clock_steady_us();
    int gap_ms = queue->gap_ms;
    bool is_flooded = gap_ms != NO_GAP && store_is_flooded(queue->store, now_us);
    size_t enough = calls_worth_sending(queue) * (is_flooded ? FLOOD_BATCH_FACTOR : 1);
    queue->sending.gap_ms = (uint64_t)(is_flooded ? MAX(gap_ms, FLOOD_GAP_MS) : gap_ms);
    if (queue->unsent_count > 1 || STAILQ_FIRST(&queue->unsent)->count >= enough ||
        !pacer_should_wait(&queue->pacing->pacer, now_us)) {
        lio_throttle_hurry(&queue->sending);
        end_waits(queue->pacing);
    } else {
        wait_for_gap(queue);
    }
}

/* Most batches stay small, so their callers are not zeroed. */
static struct batch *new_batch(const struct queue *queue, int64_t version)
{
    struct batch *batch =
        mem_check(malloc(sizeof *batch + batch_capacity(queue) * sizeof *batch->callers));
    *batch = (struct batch){.map_version = version};
    return batch;
}

static void put_back(struct queue *queue, const struct batch *batch, size_t first, size_t count)
{
    struct batch *part = new_batch(queue, batch->map_version);
    part->params = lio_pg_slice_arrays(&batch->params, first, count);
    part->count = count;
    memcpy(part->callers, batch->callers + first, count * sizeof *part->callers);
    STAILQ_INSERT_HEAD(&queue->unsent, part, link);
    queue->unsent_count++;
}

static void answer(struct queue *queue, const struct batch *batch, const PGresult *rows,
                   const struct error *error)
{
    store_read_fn *read = queue->statement->statement.read;
    for (int i = 0; error == NULL && read != NULL && i < PQntuples(rows); i++) {
        struct lio_pg_row row = {rows, i, 0};
        int64_t ordinal = lio_pg_next_int(&row);
        void *result = batch->callers[ordinal - 1].result;
        if (result != NULL)
            read(&row, result);
    }
    for (size_t i = 0; i < batch->count; i++)
        finish(queue, &batch->callers[i], error);
}

static int64_t map_version(const struct queue *queue)
{
    return store_cluster(queue->store)->map_version;
}

static bool has_room(const struct queue *queue)
{
    return queue->open != NULL && queue->open->count < batch_capacity(queue) &&
           queue->open->map_version == map_version(queue);
}

/* Adds a call, whose arguments the caller then pushes to the arrays that this returns. */
static struct lio_pg_params *add_caller(struct queue *queue, const struct caller *caller)
{
    if (!has_room(queue)) {
        queue->open = new_batch(queue, map_version(queue));
        for (int i = 0; i < queue->statement->number_count; i++)
            lio_pg_add_int_array(&queue->open->params);
        for (int i = 0; i < queue->statement->text_count; i++)
            lio_pg_add_text_array(&queue->open->params);
        STAILQ_INSERT_TAIL(&queue->unsent, queue->open, link);
        queue->unsent_count++;
    }
    queue->open->callers[queue->open->count++] = *caller;
    return &queue->open->params;
}

static void end_batch(struct queue *queue, struct batch *batch)
{
    queue->sent = NULL;
    send_soon(queue);
    lio_pg_params_fini(&batch->params);
    free(batch);
}

static void on_new_map(void *context, const struct error *error)
{
    struct queue *queue = context;
    struct batch *batch = queue->sent;
    const struct cluster *cluster = store_cluster(queue->store);
    if (error != NULL)
        answer(queue, batch, NULL, error);
    for (size_t i = 0; error == NULL && i < batch->count; i++) {
        const struct caller *caller = &batch->callers[i];
        struct queue *next =
            queue_for(queue->store, queue->statement, cluster->node_of_shard[caller->shard]);
        lio_pg_push_elements(add_caller(next, caller), &batch->params, i, 1);
        send_soon(next);
    }
    end_batch(queue, batch);
}

static void on_rows(void *context, const PGresult *rows, const struct error *error)
{
    struct queue *queue = context;
    struct batch *batch = queue->sent;
    enum status status = error != NULL ? error->status : STATUS_OK;
    if (status == STATUS_MOVED && batch->callers[0].shard >= 0) {
        store_await_map(queue->store, batch->map_version, on_new_map, queue);
        return;
    }
    if (status == STATUS_REFUSED && batch->count > 1) {
        size_t half = batch->count / 2;
        put_back(queue, batch, half, batch->count - half);
        put_back(queue, batch, 0, half);
    } else {
        answer(queue, batch, rows, error);
    }
    end_batch(queue, batch);
}

static void send_next(void *context)
{
    struct queue *queue = context;
    struct batch *batch = STAILQ_FIRST(&queue->unsent);
    STAILQ_REMOVE_HEAD(&queue->unsent, link);
    queue->unsent_count--;
    if (queue->open == batch)
        queue->open = NULL;
    queue->sent = batch;
    if (queue->is_waiting)
        end_waits(queue->pacing);
    int64_t now_us = clock_steady_us();
    pacer_note_send(&queue->pacing->pacer, now_us, batch->count);
    if (queue->statement->gap_ms == COMPLETE_GAP_MS)
        queue->gap_ms = completion_gap_ms(batch->count, now_us - queue->sent_us);
    queue->sent_us = now_us;

    bool by_map = batch->callers[0].shard != NO_SHARD;
    if (by_map && batch->map_version != map_version(queue)) {
        on_rows(queue, NULL, ERROR(STATUS_MOVED, "the shard map has changed"));
        return;
    }
    const struct statement *statement = &queue->statement->statement;
    struct lio_pg_params params = lio_pg_params_copy(&batch->params);
    (by_map ? store_query_by_map : store_query)(queue->store, queue->node, statement->lane,
                                                statement->sql, &params, on_rows, queue);
}

static void refuse(void *context)
{
    struct refusal *refusal = context;
    struct queue *queue = refusal->queue;
    const char *server = store_server_name(queue->store, queue->node);
    finish(queue, &refusal->caller,
           ERROR(STATUS_OVERLOADED, "too much is waiting for server %s", server));
    free(refusal);
}

static void call(struct store *store, int node, const struct batch_statement *statement,
                 const struct batch_arguments *arguments, struct caller caller)
{
    struct queue *queue = queue_for(store, statement, node);
    store_hold(store);

    if (!has_room(queue) && queue->unsent_count * batch_capacity(queue) >= QUEUE_CALLS_MAX) {
        struct refusal *refusal = mem_new(sizeof *refusal);
        *refusal = (struct refusal){.queue = queue, .caller = caller};
        lio_defer(store_loop(store), &refusal->task, refuse, refusal);
        return;
    }
    pacer_note_call(&queue->pacing->pacer, clock_steady_us(),
                    queue->sent != NULL || queue->unsent_count > 0);
    struct lio_pg_bytes *array = add_caller(queue, &caller)->values;
    for (int i = 0; i < statement->number_count; i++)
        lio_pg_push_int(array++, arguments->numbers[i]);
    for (int i = 0; i < statement->text_count; i++)
        lio_pg_push_text(array++, arguments->texts[i]);
    send_soon(queue);
}

void batch_call(struct store *store, int node, const struct batch_statement *statement,
                const struct batch_arguments *arguments, void *result, done_fn *done, void *context)
{
    call(store, node, statement, arguments, (struct caller){NO_SHARD, result, done, context});
}

static void call_shard(struct store *store, const struct batch_statement *statement,
                       const struct batch_arguments *arguments, struct caller caller)
{
    shard_calls_add(caller.shard);
    call(store, store_cluster(store)->node_of_shard[caller.shard], statement, arguments, caller);
}

void batch_call_for_shard(struct store *store, const struct batch_statement *statement,
                          const struct batch_arguments *arguments, void *result, done_fn *done,
                          void *context)
{
    call_shard(store, statement, arguments,
               (struct caller){(int)arguments->numbers[0], result, done, context});
}

void batch_call_for_user(struct store *store, const struct batch_statement *statement,
                         const struct batch_arguments *arguments, void *result, done_fn *done,
                         void *context)
{
    call_shard(store, statement, arguments,
               (struct caller){shard_of_user(arguments->numbers[0]), result, done, context});
}

struct gathering {
    struct routed routed;
    const struct batch_statement *statement;
    struct batch_arguments arguments;
    void (*clear)(void *result);
    struct caller caller;
};

static void ask_every_server(void *owner)
{
    struct gathering *gathering = owner;
    struct join *queries = &gathering->routed.queries;
    struct store *store = gathering->routed.store;
    gathering->clear(gathering->caller.result);
    STORE_FOREACH_NODE (node, store)
        call(store, node, gathering->statement, &gathering->arguments,
             (struct caller){EVERY_SHARD, gathering->caller.result, join_done, join_add(queries)});
}

static void end_gathering(void *context, const struct error *error)
{
    struct gathering *gathering = context;
    gathering->caller.done(gathering->caller.context, error);
    free(gathering);
}

void batch_call_everywhere(struct store *store, const struct batch_statement *statement,
                           const struct batch_arguments *arguments, void (*clear)(void *result),
                           void *result, done_fn *done, void *context)
{
    struct gathering *gathering = mem_new(sizeof *gathering);
    *gathering = (struct gathering){
        .routed = {store, ask_every_server, end_gathering, .context = gathering},
        .statement = statement,
        .arguments = *arguments,
        .clear = clear,
        .caller = {EVERY_SHARD, result, done, context},
    };
    routed_start(&gathering->routed);
}

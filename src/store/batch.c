#include "store/batch.h"

#include <loopio/throttle.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "base/join.h"
#include "base/map.h"
#include "base/mem.h"

enum {
    BATCH_CALLS_MAX = 256,
    CROWDED_US = 250 * 1000,
    QUEUE_BATCHES_MAX = 64, /* calls beyond these are refused as overload */
};

struct caller {
    void *result;
    done_fn *done;
    void *context;
};

struct batch {
    STAILQ_ENTRY(batch) link;
    struct lio_pg_params params;
    size_t count;
    struct caller callers[BATCH_CALLS_MAX];
};

/* The calls of one statement on one server. */
struct queue {
    struct batches *owner;
    const struct batch_statement *statement;
    int node;
    STAILQ_HEAD(, batch) unsent;
    size_t unsent_count;
    struct batch *open; /* the last unsent one, while it has room */
    struct batch *sent;
    struct lio_throttle sending;
    int64_t crowded_until_us; /* without overlapping calls, a gap would only slow a lone client */
};

struct batches {
    struct store *store;
    struct lio_loop *loop;
    struct map queues;
    size_t calls_waiting;
};

struct refusal {
    struct lio_task task;
    struct queue *queue;
    struct caller caller;
};

struct batches *batches_new(struct store *store, struct lio_loop *loop)
{
    struct batches *batches = mem_new(sizeof *batches);
    batches->store = store;
    batches->loop = loop;
    return batches;
}

bool batches_are_idle(const struct batches *batches)
{
    return batches->calls_waiting == 0;
}

void batches_free(struct batches *batches)
{
    for (size_t i = 0; i < batches->queues.slot_count; i++)
        free(batches->queues.slots[i].value);
    map_fini(&batches->queues);
    free(batches);
}

static void send_next(void *context);

static struct queue *queue_for(struct batches *batches, const struct batch_statement *statement,
                               int node)
{
    int64_t key = (int64_t)((uint64_t)(uintptr_t)statement * SERVERS_MAX + (uint64_t)node);
    struct queue *queue = map_get(&batches->queues, key);
    if (queue == NULL) {
        queue = mem_new(sizeof *queue);
        *queue = (struct queue){.owner = batches, .statement = statement, .node = node};
        queue->sending = (struct lio_throttle){
            .loop = batches->loop,
            .gap_ms = (uint64_t)statement->gap_ms,
            .run = send_next,
            .context = queue,
        };
        STAILQ_INIT(&queue->unsent);
        map_set(&batches->queues, key, queue);
    }
    return queue;
}

static void finish(struct queue *queue, const struct caller *caller, const struct error *error)
{
    queue->owner->calls_waiting--;
    caller->done(caller->context, error);
}

static void send_soon(struct queue *queue)
{
    if (queue->sent != NULL || queue->unsent_count == 0)
        return;
    if (queue->unsent_count > 1 || STAILQ_FIRST(&queue->unsent)->count >= CALLS_WORTH_A_COMMIT ||
        clock_steady_us() >= queue->crowded_until_us)
        lio_throttle_hurry(&queue->sending);
    else
        lio_throttle_ask(&queue->sending);
}

static void put_back(struct queue *queue, const struct batch *batch, size_t first, size_t count)
{
    struct batch *part = mem_new(sizeof *part);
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
        int64_t place = lio_pg_next_int(&row);
        read(&row, batch->callers[place - 1].result);
    }
    for (size_t i = 0; i < batch->count; i++)
        finish(queue, &batch->callers[i], error);
}

static void on_rows(void *context, const PGresult *rows, const struct error *error)
{
    struct queue *queue = context;
    struct batch *batch = queue->sent;
    queue->sent = NULL;
    if (error != NULL && error->status == STATUS_REFUSED && batch->count > 1) {
        size_t half = batch->count / 2;
        put_back(queue, batch, half, batch->count - half);
        put_back(queue, batch, 0, half);
    } else {
        answer(queue, batch, rows, error);
    }
    send_soon(queue);
    lio_pg_params_fini(&batch->params);
    free(batch);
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
    const struct statement *statement = &queue->statement->statement;
    struct lio_pg_params params = lio_pg_slice_arrays(&batch->params, 0, batch->count);
    store_query(queue->owner->store, queue->node, statement->lane, statement->sql, &params, on_rows,
                queue);
}

static void open_batch(struct queue *queue)
{
    struct batch *batch = mem_new(sizeof *batch);
    for (int i = 0; i < queue->statement->number_count; i++)
        lio_pg_add_int_array(&batch->params);
    for (int i = 0; i < queue->statement->text_count; i++)
        lio_pg_add_text_array(&batch->params);
    STAILQ_INSERT_TAIL(&queue->unsent, batch, link);
    queue->unsent_count++;
    queue->open = batch;
}

static void add_call(struct queue *queue, const struct batch_arguments *arguments,
                     const struct caller *caller)
{
    struct batch *batch = queue->open;
    struct lio_pg_bytes *array = batch->params.values;
    for (int i = 0; i < queue->statement->number_count; i++)
        lio_pg_push_int(array++, arguments->numbers[i]);
    for (int i = 0; i < queue->statement->text_count; i++)
        lio_pg_push_text(array++, arguments->texts[i]);
    batch->callers[batch->count++] = *caller;
    if (batch->count == BATCH_CALLS_MAX)
        queue->open = NULL;
}

static void refuse(void *context)
{
    struct refusal *refusal = context;
    struct queue *queue = refusal->queue;
    const char *server = store_server_name(queue->owner->store, queue->node);
    finish(queue, &refusal->caller,
           ERROR(STATUS_OVERLOADED, "too much is waiting for server %s", server));
    free(refusal);
}

void batch_call(struct store *store, int node, const struct batch_statement *statement,
                const struct batch_arguments *arguments, void *result, done_fn *done, void *context)
{
    struct batches *batches = store_batches(store);
    struct queue *queue = queue_for(batches, statement, node);
    struct caller caller = {result, done, context};
    batches->calls_waiting++;

    if (queue->open == NULL && queue->unsent_count >= QUEUE_BATCHES_MAX) {
        struct refusal *refusal = mem_new(sizeof *refusal);
        *refusal = (struct refusal){.queue = queue, .caller = caller};
        lio_defer(batches->loop, &refusal->task, refuse, refusal);
        return;
    }
    if (queue->sent != NULL || queue->unsent_count > 0)
        queue->crowded_until_us = clock_steady_us() + CROWDED_US;
    if (queue->open == NULL)
        open_batch(queue);
    add_call(queue, arguments, &caller);
    send_soon(queue);
}

void batch_call_for_user(struct store *store, const struct batch_statement *statement,
                         const struct batch_arguments *arguments, void *result, done_fn *done,
                         void *context)
{
    batch_call(store, store_node_of_user(store, arguments->numbers[0]), statement, arguments,
               result, done, context);
}

void batch_call_everywhere(struct store *store, const struct batch_statement *statement,
                           const struct batch_arguments *arguments, void *result, done_fn *done,
                           void *context)
{
    struct join *join = join_new(done, context);
    for (int node = 0; node < store_server_count(store); node++)
        batch_call(store, node, statement, arguments, result, join_done, join_add(join));
}

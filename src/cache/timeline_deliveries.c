/* Cuts a plan of deliveries into scripts. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/join.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "cache/timelines_private.h"
#include "timelines.lua.h"

enum {
    KEYS_PER_SCRIPT = 256 /* Redis serves nobody else meanwhile; and a byte names a key */
};

/* A delivery. On a cluster its plan is in the order of the hash tags. */
struct delivering {
    struct join scripts;
    struct timelines *timelines;
    struct delivery_plan plan;
    int64_t cap;
    done_fn *done;
    void *context;
};

/* The keys of one script. */
struct appending {
    struct delivering *op;
    size_t first;
    size_t count;
};

static void append(struct delivering *op, size_t at, size_t count);

static void note_missing(const struct appending *part, const redisReply *places)
{
    const struct delivery *deliveries = part->op->plan.deliveries + part->first;
    bool are_all = places->type != REDIS_REPLY_ARRAY;
    size_t count = are_all ? part->count : places->elements;
    metrics_add(METRIC_TIMELINE_WRITES, part->count - count);
    for (size_t i = 0; i < count; i++) {
        size_t at = are_all ? i : (size_t)places->element[i]->integer - 1;
        dormant_add(&part->op->timelines->dormant, deliveries[at].user);
    }
}

static void on_appended(void *context, const struct lio_redis_result *result)
{
    struct appending part = *(struct appending *)context;
    free(context);
    if (result->status == LIO_OK)
        note_missing(&part, result->reply);
    if (part.count == 1 || !part.op->timelines->is_cluster || !is_refusal(result, "TRYAGAIN")) {
        timelines_on_written(&part.op->scripts, result);
        return;
    }
    /* The slot is migrating, and a key that does not exist counts as having left. */
    for (size_t i = 0; i < part.count; i++)
        append(part.op, part.first + i, 1);
    join_done(&part.op->scripts, NULL);
}

static void append(struct delivering *op, size_t at, size_t count)
{
    const struct delivery *deliveries = op->plan.deliveries + at;
    const char *ids = op->plan.ids.data;
    struct timeline_key keys[KEYS_PER_SCRIPT];
    struct decimal decimals[2];
    uint8_t runs[KEYS_PER_SCRIPT];
    struct lio_redis_arg args[3 + 2 * KEYS_PER_SCRIPT];
    struct lio_redis_arg *arg = args;

    for (size_t i = 0; i < count; i++) {
        keys[i] = timeline_key(op->timelines, deliveries[i].user);
        *arg++ = (struct lio_redis_arg){keys[i].text, KEY_SIZE};
    }
    struct timeline_bounds bounds = timeline_bounds(op->cap);
    *arg++ = decimal_arg(&decimals[0], TIMELINE_HEADER_SIZE + 8 * bounds.limit);
    *arg++ = decimal_arg(&decimals[1], -8 * bounds.keep - 1);
    struct lio_redis_arg *runs_arg = arg++;
    size_t run_count = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && deliveries[end].offset == deliveries[first].offset)
            end++;
        runs[run_count++] = (uint8_t)(end - 1);
        *arg++ = (struct lio_redis_arg){ids + deliveries[first].offset, deliveries[first].size};
    }
    *runs_arg = (struct lio_redis_arg){(const char *)runs, run_count};
    join_add(&op->scripts);
    struct appending part = {op, at, count};
    lio_redis_eval(op->timelines->redis, LUA_APPEND, args, (size_t)(arg - args), count, on_appended,
                   mem_copy(&part, sizeof part));
}

static void append_range(struct delivering *op, size_t first, size_t end)
{
    for (; first < end; first += KEYS_PER_SCRIPT)
        append(op, first, MIN(end - first, KEYS_PER_SCRIPT));
}

/* The sort is stable, so deliveries of the same ids still stand together. */
static void append_by_tag(struct delivering *op)
{
    struct delivery *unsorted = op->plan.deliveries;
    size_t ends[HASH_TAGS + 1] = {0};
    for (size_t i = 0; i < op->plan.count; i++)
        ends[tag_of(unsorted[i].user) + 1]++;
    for (size_t tag = 1; tag < HASH_TAGS; tag++)
        ends[tag] += ends[tag - 1];
    op->plan.deliveries = mem_new_array(op->plan.count, sizeof *unsorted);
    for (size_t i = 0; i < op->plan.count; i++)
        op->plan.deliveries[ends[tag_of(unsorted[i].user)]++] = unsorted[i];
    free(unsorted);
    for (size_t tag = 0; tag < HASH_TAGS; tag++)
        append_range(op, tag > 0 ? ends[tag - 1] : 0, ends[tag]);
}

static void on_delivered(void *context, const struct error *error)
{
    struct delivering *op = context;
    op->done(op->context, error);
    delivery_plan_fini(&op->plan);
    free(op);
}

void timelines_deliver(struct timelines *timelines, struct delivery_plan plan, int64_t cap,
                       done_fn *done, void *context)
{
    struct delivering *op = mem_new(sizeof *op);
    *op = (struct delivering){
        .timelines = timelines, .plan = plan, .cap = cap, .done = done, .context = context};
    join_init(&op->scripts, on_delivered, op);
    if (timelines->is_cluster)
        append_by_tag(op);
    else
        append_range(op, 0, plan.count);
    timelines_share_trip(timelines);
}

/*
 * A timeline is trusted only under the present stamp. The epoch half comes with each read. The
 * server half is whatever the `open` script last found on this connection: after a reconnection,
 * or on any mismatch, a read goes through that script and learns it again. On a cluster it is
 * learned for each hash tag, and again every second, since a node changes its role and its slots
 * without closing connections.
 */
#include "cache/timelines.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/join.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "timelines.lua.h"

enum {
    MAX_WAITING = 16384,
    KEYS_PER_SCRIPT = 256, /* Redis serves nobody else while a script runs */
    HASH_TAGS = 64,        /* few, since the keys of one script must share a tag on a cluster */
    CLUSTER_STAMP_US = 1000 * 1000,
    KEY_SIZE = sizeof TIMELINE_KEY_PATTERN - 1,
};

struct known_stamp {
    uint64_t connection;
    int64_t server;
    int64_t learned_us;
};

struct timelines {
    struct lio_redis *redis;
    bool is_cluster;
    struct known_stamp stamps[HASH_TAGS]; /* only the first, unless it is a cluster */
};

struct decimal {
    char text[24];
};

static struct lio_redis_arg decimal_arg(struct decimal *decimal, int64_t number)
{
    int size = snprintf(decimal->text, sizeof decimal->text, "%" PRId64, number);
    return (struct lio_redis_arg){decimal->text, (size_t)size};
}

static void write_hex(char *text, size_t digits, uint64_t number)
{
    for (; digits > 0; digits--, number >>= 4)
        text[digits - 1] = "0123456789abcdef"[number & 0xf];
}

static size_t tag_of(int64_t user)
{
    return (uint64_t)user % HASH_TAGS;
}

struct timeline_key timeline_key(int64_t user)
{
    struct timeline_key key = {TIMELINE_KEY_PATTERN};
    write_hex(key.text + sizeof "feedd:{" - 1, 2, tag_of(user));
    write_hex(key.text + KEY_SIZE - 16, 16, (uint64_t)user);
    return key;
}

static void on_state(void *context, const char *cause)
{
    (void)context;
    if (cause != NULL)
        log_warn("cannot reach Redis", "cause", cause);
    else
        log_info("connected to Redis");
}

struct timelines *timelines_new(struct lio_loop *loop, const struct settings *settings)
{
    bool is_cluster = settings->redis.cluster.count > 0;
    const struct address *given =
        is_cluster ? settings->redis.cluster.items : &settings->redis.address;
    size_t count = is_cluster ? settings->redis.cluster.count : 1;
    struct lio_redis_address *addresses = mem_new_array(count, sizeof *addresses);
    for (size_t i = 0; i < count; i++)
        addresses[i] = (struct lio_redis_address){given[i].host, given[i].port};
    struct lio_redis_options options = {
        .addresses = addresses,
        .address_count = count,
        .cluster = is_cluster,
        .user = settings->redis.user,
        .password = settings->redis.password,
        .timeout_ms = (uint64_t)settings->redis.timeout_ms,
        .max_waiting = MAX_WAITING,
        .on_state = on_state,
    };
    struct timelines *timelines = mem_new(sizeof *timelines);
    timelines->redis = lio_redis_new(loop, &options);
    timelines->is_cluster = is_cluster;
    free(addresses);
    return timelines;
}

void timelines_free(struct timelines *timelines)
{
    lio_redis_free(timelines->redis);
    free(timelines);
}

struct lio_redis *timelines_redis(struct timelines *timelines)
{
    return timelines->redis;
}

static bool is_refusal(const struct lio_redis_result *result, const char *code)
{
    return result->status == LIO_REFUSED && strncmp(result->cause, code, strlen(code)) == 0;
}

static const struct error *explain(struct error *error, const struct lio_redis_result *result)
{
    if (result->status == LIO_OK)
        return NULL;
    enum status status = result->status == LIO_FULL      ? STATUS_OVERLOADED
                         : result->status == LIO_REFUSED ? STATUS_REFUSED
                                                         : STATUS_UNAVAILABLE;
    return error_format(error, status, "Redis: %s%s", result->cause,
                        is_refusal(result, "MOVED") ? "; for a cluster, set redis.cluster" : "");
}

static struct known_stamp *known_stamp(const struct timeline_read *read)
{
    return &read->timelines->stamps[read->timelines->is_cluster ? tag_of(read->user) : 0];
}

static void on_opened(void *context, const struct lio_redis_result *result)
{
    struct timeline_read *read = context;
    struct error error;
    if (result->status == LIO_OK) {
        const redisReply *bytes = result->reply->element[0];
        timeline_decode(&read->timeline, bytes->str, bytes->len);
        *known_stamp(read) = (struct known_stamp){result->connection, read->timeline.stamp.server,
                                                  clock_steady_us()};
        if (result->reply->element[1]->integer != 0)
            read->state = TIMELINE_TO_BUILD;
        else if (read->timeline.list.floor == TIMELINE_BUILDING)
            read->state = TIMELINE_BEING_BUILT;
    }
    read->done(read->context, explain(&error, result));
}

void timelines_open(struct timeline_read *read)
{
    struct timeline_key key = timeline_key(read->user);
    char epoch[sizeof(int64_t)];
    char token[sizeof(int64_t)];
    struct decimal idle;
    be64_store(epoch, read->epoch);
    randombytes_buf(token, sizeof token);
    struct lio_redis_arg args[] = {
        {key.text, KEY_SIZE},
        {epoch, sizeof epoch},
        {token, sizeof token},
        decimal_arg(&idle, read->idle_ms),
        {read->timelines->is_cluster ? "1" : "0", 1},
    };
    read->state = TIMELINE_READY;
    read->round_trips++;
    lio_redis_eval(read->timelines->redis, LUA_OPEN, args, ARRAY_SIZE(args), 1, on_opened, read);
}

static bool take_if_warm(struct timeline_read *read, const struct lio_redis_result *result)
{
    const struct timeline *timeline = &read->timeline;
    const struct known_stamp *known = known_stamp(read);
    if (read->timelines->is_cluster && clock_steady_us() - known->learned_us > CLUSTER_STAMP_US)
        return false;
    return result->status == LIO_OK && result->reply->type == REDIS_REPLY_STRING &&
           result->connection == known->connection &&
           timeline_decode(&read->timeline, result->reply->str, result->reply->len) &&
           timeline->stamp.server == known->server && timeline->stamp.epoch == read->epoch &&
           timeline->list.floor != TIMELINE_BUILDING;
}

static void on_read(void *context, const struct lio_redis_result *result)
{
    struct timeline_read *read = context;
    struct error error;
    bool answered = result->status == LIO_OK || result->status == LIO_REFUSED;
    if (result->status == LIO_OK && result->reply->type == REDIS_REPLY_NIL)
        read->state = TIMELINE_MISSING;
    if (read->state == TIMELINE_MISSING || take_if_warm(read, result) || !answered)
        read->done(read->context, explain(&error, result));
    else
        timelines_open(read);
}

void timelines_read(struct timelines *timelines, struct timeline_read *read, done_fn *done,
                    void *context)
{
    read->timelines = timelines;
    read->done = done;
    read->context = context;
    read->state = TIMELINE_READY;
    read->round_trips++;

    struct timeline_key key = timeline_key(read->user);
    struct decimal idle;
    struct lio_redis_arg args[] = {
        {"GETEX", 5},
        {key.text, KEY_SIZE},
        {"PX", 2},
        decimal_arg(&idle, read->idle_ms),
    };
    lio_redis_command(timelines->redis, args, ARRAY_SIZE(args), on_read, read);
}

static void on_written(void *join, const struct lio_redis_result *result)
{
    struct error error;
    join_done(join, explain(&error, result));
}

void timelines_finish(struct timelines *timelines, int64_t user, const struct timeline *timeline,
                      int64_t cap, done_fn *done, void *context)
{
    const struct numbers *ids = &timeline->list.ids;
    size_t first = ids->count > (size_t)cap ? ids->count - (size_t)cap : 0;
    struct buf rest = {0};
    buf_add_be64(&rest, first > 0 ? ids->items[first - 1] : timeline->list.floor);
    buf_add_be64(&rest, timeline->built);
    for (size_t i = first; i < ids->count; i++)
        buf_add_be64(&rest, ids->items[i]);

    struct timeline_key key = timeline_key(user);
    char token[sizeof(int64_t)];
    be64_store(token, timeline->token);
    struct lio_redis_arg args[] = {
        {key.text, KEY_SIZE}, {token, sizeof token}, {rest.data, rest.size}};
    lio_redis_eval(timelines->redis, LUA_FINISH, args, ARRAY_SIZE(args), 1, on_written,
                   join_add(join_new(done, context)));
    buf_fini(&rest);
}

/* A delivery. On a cluster it keeps the plan, in the order of the hash tags, to send parts again.
 */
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

static void append(struct delivering *op, const struct delivery_plan *plan, size_t at,
                   size_t count);

static void on_appended(void *context, const struct lio_redis_result *result)
{
    struct appending part = *(struct appending *)context;
    free(context);
    if (result->status == LIO_OK)
        metrics_add(METRIC_TIMELINE_WRITES, (uint64_t)result->reply->integer);
    if (part.count == 1 || !part.op->timelines->is_cluster || !is_refusal(result, "TRYAGAIN")) {
        on_written(&part.op->scripts, result);
        return;
    }
    /* The slot is migrating, and a key that does not exist counts as having left. */
    for (size_t i = 0; i < part.count; i++)
        append(part.op, &part.op->plan, part.first + i, 1);
    join_done(&part.op->scripts, NULL);
}

static void append(struct delivering *op, const struct delivery_plan *plan, size_t at, size_t count)
{
    const struct delivery *deliveries = plan->deliveries + at;
    const char *ids = plan->ids.data;
    struct timeline_key keys[KEYS_PER_SCRIPT];
    struct decimal decimals[2 + KEYS_PER_SCRIPT];
    struct lio_redis_arg args[2 + 3 * KEYS_PER_SCRIPT];
    struct decimal *decimal = decimals;
    struct lio_redis_arg *arg = args;

    for (size_t i = 0; i < count; i++) {
        keys[i] = timeline_key(deliveries[i].user);
        *arg++ = (struct lio_redis_arg){keys[i].text, KEY_SIZE};
    }
    struct timeline_bounds bounds = timeline_bounds(op->cap);
    *arg++ = decimal_arg(decimal++, TIMELINE_HEADER_SIZE + 8 * bounds.limit);
    *arg++ = decimal_arg(decimal++, 8 * bounds.keep);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && deliveries[end].offset == deliveries[first].offset)
            end++;
        *arg++ = decimal_arg(decimal++, (int64_t)(end - first));
        *arg++ = (struct lio_redis_arg){ids + deliveries[first].offset, deliveries[first].size};
    }
    join_add(&op->scripts);
    struct appending part = {op, at, count};
    lio_redis_eval(op->timelines->redis, LUA_APPEND, args, (size_t)(arg - args), count, on_appended,
                   mem_copy(&part, sizeof part));
}

static void append_range(struct delivering *op, const struct delivery_plan *plan, size_t first,
                         size_t end)
{
    for (; first < end; first += KEYS_PER_SCRIPT)
        append(op, plan, first, MIN(end - first, KEYS_PER_SCRIPT));
}

/* The sort is stable, so deliveries of the same ids still stand together. */
static void append_by_tag(struct delivering *op, const struct delivery_plan *plan)
{
    size_t ends[HASH_TAGS + 1] = {0};
    for (size_t i = 0; i < plan->count; i++)
        ends[tag_of(plan->deliveries[i].user) + 1]++;
    for (size_t tag = 1; tag < HASH_TAGS; tag++)
        ends[tag] += ends[tag - 1];
    op->plan.deliveries = mem_new_array(plan->count, sizeof *plan->deliveries);
    for (size_t i = 0; i < plan->count; i++)
        op->plan.deliveries[ends[tag_of(plan->deliveries[i].user)]++] = plan->deliveries[i];
    buf_add(&op->plan.ids, plan->ids.data, plan->ids.size);
    for (size_t tag = 0; tag < HASH_TAGS; tag++)
        append_range(op, &op->plan, tag > 0 ? ends[tag - 1] : 0, ends[tag]);
}

static void on_delivered(void *context, const struct error *error)
{
    struct delivering *op = context;
    op->done(op->context, error);
    delivery_plan_fini(&op->plan);
    free(op);
}

void timelines_deliver(struct timelines *timelines, const struct delivery_plan *plan, int64_t cap,
                       done_fn *done, void *context)
{
    struct delivering *op = mem_new(sizeof *op);
    *op = (struct delivering){.timelines = timelines, .cap = cap, .done = done, .context = context};
    join_init(&op->scripts, on_delivered, op);
    if (timelines->is_cluster)
        append_by_tag(op, plan);
    else
        append_range(op, plan, 0, plan->count);
}

void timelines_drop(struct timelines *timelines, int64_t user, done_fn *done, void *context)
{
    struct timeline_key key = timeline_key(user);
    struct lio_redis_arg args[] = {{"DEL", 3}, {key.text, KEY_SIZE}};
    lio_redis_command(timelines->redis, args, ARRAY_SIZE(args), on_written,
                      join_add(join_new(done, context)));
}

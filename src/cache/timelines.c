/*
 * A timeline is trusted only under the present stamp. The epoch half comes with each read. The
 * server half is whatever the `open` script last found on this connection: after a reconnection,
 * or on any mismatch, a read goes through that script and learns it again.
 */
#include "cache/timelines.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/join.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "timelines.lua.h"

enum {
    MAX_WAITING = 16384,
    KEYS_PER_SCRIPT = 256, /* Redis serves nobody else while a script runs */
    HASH_TAGS = 64,        /* few, since the keys of one script must share a tag on a cluster */
    KEY_SIZE = sizeof TIMELINE_KEY_PATTERN - 1,
};

struct timelines {
    struct lio_redis *redis;
    uint64_t stamp_connection;
    int64_t stamp_server;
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

struct timeline_key timeline_key(int64_t user)
{
    struct timeline_key key = {TIMELINE_KEY_PATTERN};
    write_hex(key.text + sizeof "feedd:{" - 1, 2, (uint64_t)user % HASH_TAGS);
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
    struct lio_redis_options options = {
        .host = settings->redis.address.host,
        .port = settings->redis.address.port,
        .user = settings->redis.user,
        .password = settings->redis.password,
        .timeout_ms = (uint64_t)settings->redis.timeout_ms,
        .max_waiting = MAX_WAITING,
        .on_state = on_state,
    };
    struct timelines *timelines = mem_new(sizeof *timelines);
    timelines->redis = lio_redis_new(loop, &options);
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

static const struct error *explain(struct error *error, const struct lio_redis_result *result)
{
    if (result->status == LIO_OK)
        return NULL;
    enum status status = result->status == LIO_FULL      ? STATUS_OVERLOADED
                         : result->status == LIO_REFUSED ? STATUS_REFUSED
                                                         : STATUS_UNAVAILABLE;
    return error_format(error, status, "Redis: %s", result->cause);
}

static void on_opened(void *context, const struct lio_redis_result *result)
{
    struct timeline_read *read = context;
    struct error error;
    if (result->status == LIO_OK) {
        const redisReply *bytes = result->reply->element[0];
        timeline_decode(&read->timeline, bytes->str, bytes->len);
        read->timelines->stamp_connection = result->connection;
        read->timelines->stamp_server = read->timeline.stamp.server;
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
    };
    read->state = TIMELINE_READY;
    read->round_trips++;
    lio_redis_eval(read->timelines->redis, LUA_OPEN, args, ARRAY_SIZE(args), 1, on_opened, read);
}

static bool take_if_warm(struct timeline_read *read, const struct lio_redis_result *result)
{
    const struct timeline *timeline = &read->timeline;
    return result->status == LIO_OK && result->reply->type == REDIS_REPLY_STRING &&
           result->connection == read->timelines->stamp_connection &&
           timeline_decode(&read->timeline, result->reply->str, result->reply->len) &&
           timeline->stamp.server == read->timelines->stamp_server &&
           timeline->stamp.epoch == read->epoch && timeline->list.floor != TIMELINE_BUILDING;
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

/* A write, which may take several commands. */
struct write {
    struct join commands;
    done_fn *done;
    void *context;
};

static void on_write_done(void *context, const struct error *error)
{
    struct write *write = context;
    write->done(write->context, error);
    free(write);
}

static struct join *write_new(done_fn *done, void *context)
{
    struct write *write = mem_new(sizeof *write);
    *write = (struct write){.done = done, .context = context};
    join_init(&write->commands, on_write_done, write);
    return &write->commands;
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
                   join_add(write_new(done, context)));
    buf_fini(&rest);
}

static void on_appended(void *join, const struct lio_redis_result *result)
{
    if (result->status == LIO_OK)
        metrics_add(METRIC_TIMELINE_WRITES, (uint64_t)result->reply->integer);
    on_written(join, result);
}

static void append(struct timelines *timelines, const struct delivery *deliveries, size_t count,
                   const char *ids, int64_t cap, struct join *join)
{
    struct timeline_key keys[KEYS_PER_SCRIPT];
    struct decimal decimals[2 + KEYS_PER_SCRIPT];
    struct lio_redis_arg args[2 + 3 * KEYS_PER_SCRIPT];
    struct decimal *decimal = decimals;
    struct lio_redis_arg *arg = args;

    for (size_t i = 0; i < count; i++) {
        keys[i] = timeline_key(deliveries[i].user);
        *arg++ = (struct lio_redis_arg){keys[i].text, KEY_SIZE};
    }
    struct timeline_bounds bounds = timeline_bounds(cap);
    *arg++ = decimal_arg(decimal++, TIMELINE_HEADER_SIZE + 8 * bounds.limit);
    *arg++ = decimal_arg(decimal++, 8 * bounds.keep);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && deliveries[end].offset == deliveries[first].offset)
            end++;
        *arg++ = decimal_arg(decimal++, (int64_t)(end - first));
        *arg++ = (struct lio_redis_arg){ids + deliveries[first].offset, deliveries[first].size};
    }
    lio_redis_eval(timelines->redis, LUA_APPEND, args, (size_t)(arg - args), count, on_appended,
                   join_add(join));
}

void timelines_deliver(struct timelines *timelines, const struct delivery_plan *plan, int64_t cap,
                       done_fn *done, void *context)
{
    struct join *join = write_new(done, context);
    for (size_t first = 0; first < plan->count; first += KEYS_PER_SCRIPT) {
        size_t rest = plan->count - first;
        append(timelines, plan->deliveries + first, rest < KEYS_PER_SCRIPT ? rest : KEYS_PER_SCRIPT,
               plan->ids.data, cap, join);
    }
}

void timelines_drop(struct timelines *timelines, int64_t user, done_fn *done, void *context)
{
    struct timeline_key key = timeline_key(user);
    struct lio_redis_arg args[] = {{"DEL", 3}, {key.text, KEY_SIZE}};
    lio_redis_command(timelines->redis, args, ARRAY_SIZE(args), on_written,
                      join_add(write_new(done, context)));
}

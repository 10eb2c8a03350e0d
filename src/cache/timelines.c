/*
 * A timeline is trusted only under the present generation. The epoch half comes with each read. The
 * server half is whatever the `open` script last found on this connection: after a reconnection,
 * or on any mismatch, a read goes through that script and learns it again. On a cluster it is
 * learned for each hash tag, and again every second, since a node changes its role and its slots
 * without closing connections.
 */
#include "cache/timelines.h"

#include <sodium.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/join.h"
#include "base/log.h"
#include "base/mem.h"
#include "cache/timelines_private.h"
#include "timelines.lua.h"

enum {
    MAX_WAITING = 16384,
    CLUSTER_GENERATION_US = 1000 * 1000,
};

static void write_hex(char *text, size_t digits, uint64_t number)
{
    for (; digits > 0; digits--, number >>= 4)
        text[digits - 1] = "0123456789abcdef"[number & 0xf];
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

static lio_fn send_reads;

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
    timelines->sending = (struct lio_throttle){
        .loop = loop, .gap_ms = READ_GAP_MS, .run = send_reads, .context = timelines};
    timelines->pacer.gap_us = READ_GAP_MS * INT64_C(1000);
    free(addresses);
    return timelines;
}

void timelines_free(struct timelines *timelines)
{
    timelines->closing = true;
    send_reads(timelines);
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
    return error_format(error, status, "Redis: %s%s", result->cause,
                        is_refusal(result, "MOVED") ? "; for a cluster, set redis.cluster" : "");
}

static struct known_generation *known_generation(const struct timeline_read *read)
{
    return &read->timelines->generations[read->timelines->is_cluster ? tag_of(read->user) : 0];
}

static void on_opened(void *context, const struct lio_redis_result *result)
{
    struct timeline_read *read = context;
    struct error error;
    if (result->status == LIO_OK) {
        const redisReply *bytes = result->reply->element[0];
        timeline_decode(&read->timeline, bytes->str, bytes->len);
        *known_generation(read) = (struct known_generation){
            result->connection, read->timeline.generation.server, clock_steady_us()};
        if (result->reply->element[1]->integer != 0)
            read->state = TIMELINE_TO_BUILD;
        else if (read->timeline.list.floor == TIMELINE_BUILDING)
            read->state = TIMELINE_BEING_BUILT;
    }
    read->done(read->context, explain(&error, result));
}

void timelines_open(struct timeline_read *read, done_fn *done, void *context)
{
    read->done = done;
    read->context = context;
    struct timeline_key key = timeline_key(read->user);
    char epoch[sizeof(int64_t)];
    char build_id[sizeof(int64_t)];
    struct decimal idle;
    be64_store(epoch, read->epoch);
    randombytes_buf(build_id, sizeof build_id);
    struct lio_redis_arg args[] = {
        {key.text, KEY_SIZE},
        {epoch, sizeof epoch},
        {build_id, sizeof build_id},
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
    const struct known_generation *known = known_generation(read);
    if (read->timelines->is_cluster &&
        clock_steady_us() - known->learned_us > CLUSTER_GENERATION_US)
        return false;
    return result->status == LIO_OK && result->reply->type == REDIS_REPLY_STRING &&
           result->connection == known->connection &&
           timeline_decode(&read->timeline, result->reply->str, result->reply->len) &&
           timeline->generation.server == known->server &&
           timeline->generation.epoch == read->epoch && timeline->list.floor != TIMELINE_BUILDING;
}

static void on_read(void *context, const struct lio_redis_result *result)
{
    struct timeline_read *read = context;
    struct error error;
    read->timelines->unanswered--;
    bool answered = result->status == LIO_OK || result->status == LIO_REFUSED;
    bool warm = take_if_warm(read, result);
    if (!warm &&
        (read->peeks || (result->status == LIO_OK && result->reply->type == REDIS_REPLY_NIL)))
        read->state = TIMELINE_MISSING;
    if (read->state == TIMELINE_MISSING || warm || !answered)
        read->done(read->context, explain(&error, result));
    else
        timelines_open(read, read->done, read->context);
}

static void send_reads(void *context)
{
    struct timelines *timelines = context;
    lio_throttle_stop(&timelines->sending);
    pacer_note_send(&timelines->pacer, clock_steady_us());
    for (size_t i = 0; i < timelines->unsent_count; i++) {
        struct timeline_read *read = timelines->unsent[i];
        struct timeline_key key = timeline_key(read->user);
        struct decimal number;
        struct lio_redis_arg args[] = {
            read->peeks ? (struct lio_redis_arg){"GETRANGE", 8}
                        : (struct lio_redis_arg){"GETEX", 5},
            {key.text, KEY_SIZE},
            read->peeks ? (struct lio_redis_arg){"0", 1} : (struct lio_redis_arg){"PX", 2},
            decimal_arg(&number, read->peeks ? TIMELINE_HEADER_SIZE - 1 : read->idle_ms),
        };
        lio_redis_command(timelines->redis, args, ARRAY_SIZE(args), on_read, read);
    }
    timelines->unsent_count = 0;
}

void timelines_read(struct timelines *timelines, struct timeline_read *read, done_fn *done,
                    void *context)
{
    read->timelines = timelines;
    read->done = done;
    read->context = context;
    read->state = TIMELINE_READY;
    read->round_trips++;

    int64_t now_us = clock_steady_us();
    pacer_note_call(&timelines->pacer, now_us, timelines->unanswered++ > 0);
    timelines->unsent[timelines->unsent_count++] = read;
    if (timelines->unsent_count == READS_WORTH_A_TRIP || timelines->closing)
        send_reads(timelines);
    else if (pacer_should_wait(&timelines->pacer, now_us))
        lio_throttle_ask(&timelines->sending);
    else
        lio_throttle_hurry(&timelines->sending);

    /* The next pages would join this batch, so they need not each wake the process. */
    lio_doze_until(timelines->sending.loop, &timelines->sending.timer);
}

void timelines_on_written(void *join, const struct lio_redis_result *result)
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
    char build_id[sizeof(int64_t)];
    be64_store(build_id, timeline->build_id);
    struct lio_redis_arg args[] = {{key.text, KEY_SIZE},
                                   {build_id, sizeof build_id},
                                   {rest.data, 16},
                                   {rest.data + 16, rest.size - 16}};
    lio_redis_eval(timelines->redis, LUA_FINISH, args, ARRAY_SIZE(args), 1, timelines_on_written,
                   join_add(join_new(done, context)));
    buf_fini(&rest);
}

void timelines_journal(struct timelines *timelines, int64_t user, struct reader_change change,
                       done_fn *done, void *context)
{
    struct timeline_key key = timeline_key(user);
    char bytes[16];
    be64_store(bytes, change.key);
    be64_store(bytes + 8, change.value);
    struct lio_redis_arg args[] = {{key.text, KEY_SIZE}, {bytes, sizeof bytes}};
    lio_redis_eval(timelines->redis, LUA_JOURNAL, args, ARRAY_SIZE(args), 1, timelines_on_written,
                   join_add(join_new(done, context)));
}

void timelines_drop(struct timelines *timelines, int64_t user, done_fn *done, void *context)
{
    struct timeline_key key = timeline_key(user);
    struct lio_redis_arg args[] = {{"DEL", 3}, {key.text, KEY_SIZE}};
    lio_redis_command(timelines->redis, args, ARRAY_SIZE(args), timelines_on_written,
                      join_add(join_new(done, context)));
}

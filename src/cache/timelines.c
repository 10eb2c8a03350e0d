/*
 * A timeline is trusted only under the present generation. The epoch half comes with each read. The
 * server half is whatever was last learned on this connection. It is learned again after a
 * reconnection, on any mismatch, and before a timeline is started unless it is fresh. On a cluster
 * even a warm read needs it fresh, since a node changes its role and its slots without closing
 * connections.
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
    OPENINGS_MAX = 4, /* each may land on another connection than the last */
};

static void write_hex(char *text, size_t digits, uint64_t number)
{
    for (; digits > 0; digits--, number >>= 4)
        text[digits - 1] = "0123456789abcdef"[number & 0xf];
}

struct timeline_key timeline_key(const struct timelines *timelines, int64_t user)
{
    struct timeline_key key = {TIMELINE_KEY_PATTERN};
    write_hex(key.text + strlen("feedd:"), 8, (uint64_t)*timelines->namespace);
    write_hex(key.text + strlen("feedd:????????:{"), 2, tag_of(user));
    write_hex(key.text + KEY_SIZE - 16, 16, (uint64_t)user);
    return key;
}

struct openings_key timelines_openings_key(const struct timelines *timelines)
{
    struct openings_key key = {OPENINGS_KEY_PATTERN};
    write_hex(key.text + strlen("feedd:"), 8, (uint64_t)*timelines->namespace);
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

struct timelines *timelines_new(struct lio_loop *loop, const struct settings *settings,
                                const _Atomic int64_t *namespace)
{
    bool is_cluster = settings->redis.cluster.count > 0;
    const struct address *given =
        is_cluster ? settings->redis.cluster.items : &settings->redis.address;
    size_t count = is_cluster ? settings->redis.cluster.count : 1;
    struct lio_redis_address *addresses = mem_new_array(count, sizeof *addresses);
    for (size_t i = 0; i < count; i++)
        addresses[i] = (struct lio_redis_address){given[i].host, given[i].port};
    struct lio_tls_options tls = {settings->redis.tls_ca, settings->redis.tls_certificate,
                                  settings->redis.tls_key};
    bool has_tls =
        settings->redis.tls || tls.ca != NULL || tls.certificate != NULL || tls.key != NULL;
    struct lio_redis_options options = {
        .addresses = addresses,
        .address_count = count,
        .cluster = is_cluster,
        .user = settings->redis.user,
        .password = settings->redis.password,
        .tls = has_tls ? &tls : NULL,
        .timeout_ms = (uint64_t)settings->redis.timeout_ms,
        .max_waiting = MAX_WAITING,
        .on_state = on_state,
    };
    struct timelines *timelines = mem_new(sizeof *timelines);
    timelines->loop = loop;
    timelines->redis = lio_redis_new(loop, &options);
    timelines->is_cluster = is_cluster;
    timelines->namespace = namespace;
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
    timelines_send_own_posts(timelines);
    lio_redis_free(timelines->redis);
    dormant_fini(&timelines->dormant);
    free(timelines);
}

struct lio_redis *timelines_redis(struct timelines *timelines)
{
    return timelines->redis;
}

size_t timelines_waiting_reads(const struct timelines *timelines)
{
    return timelines->unanswered;
}

const struct error *timelines_explain(struct error *error, const struct lio_redis_result *result)
{
    if (result->status == LIO_OK)
        return NULL;
    enum status status = result->status == LIO_FULL      ? STATUS_OVERLOADED
                         : result->status == LIO_REFUSED ? STATUS_REFUSED
                                                         : STATUS_UNAVAILABLE;
    bool is_of_cluster = is_refusal(result, "MOVED") || is_refusal(result, "CROSSSLOT");
    return error_format(error, status, "Redis: %s%s", result->cause,
                        is_of_cluster ? "; for a cluster, set redis.cluster" : "");
}

static lio_fn run_open_script;

static void on_opened(void *context, const struct lio_redis_result *result)
{
    struct timeline_read *read = context;
    struct error error;
    if (result->status == LIO_OK && result->connection != read->connection) {
        read->connection =
            result->connection; /* where that generation may not be the present one */
        if (read->openings < OPENINGS_MAX)
            generation_learn(read, run_open_script);
        else
            read->done(read->context, ERROR(STATUS_UNAVAILABLE, "Redis: the key keeps moving"));
        return;
    }
    if (result->status == LIO_OK) {
        const redisReply *bytes = result->reply->element[0];
        timeline_decode(&read->timeline, bytes->str, bytes->len);
        if (result->reply->element[1]->integer != 0)
            read->state = TIMELINE_TO_BUILD;
        else if (read->timeline.list.floor == TIMELINE_BUILDING)
            read->state = TIMELINE_BEING_BUILT;
    }
    read->done(read->context, timelines_explain(&error, result));
}

static void run_open_script(void *context)
{
    struct timeline_read *read = context;
    struct timeline_key key = timeline_key(read->timelines, read->user);
    struct openings_key openings = timelines_openings_key(read->timelines);
    char generation[2 * sizeof(int64_t)];
    char build_id[sizeof(int64_t)];
    char user[sizeof(int64_t)];
    struct decimal idle;
    be64_store(generation, generation_known_for(read)->server);
    be64_store(generation + sizeof(int64_t), read->epoch);
    randombytes_buf(build_id, sizeof build_id);
    be64_store(user, read->user);

    struct lio_redis_arg args[6] = {{key.text, KEY_SIZE}, {openings.text, OPENINGS_KEY_SIZE}};
    size_t keys = read->timelines->is_cluster ? 1 : 2;
    size_t count = keys;
    args[count++] = (struct lio_redis_arg){generation, sizeof generation};
    args[count++] = (struct lio_redis_arg){build_id, sizeof build_id};
    args[count++] = decimal_arg(&idle, read->idle_ms);
    args[count++] = (struct lio_redis_arg){user, sizeof user};
    read->round_trips++;
    read->openings++;
    lio_redis_eval(read->timelines->redis, LUA_OPEN, args, count, keys, on_opened, read);
}

static void open_timeline(struct timeline_read *read, bool doubts_generation)
{
    read->state = TIMELINE_READY;
    read->openings = 0;
    if (!doubts_generation && generation_is_fresh(read))
        run_open_script(read);
    else
        generation_learn(read, run_open_script);
}

void timelines_open(struct timeline_read *read, done_fn *done, void *context)
{
    read->done = done;
    read->context = context;
    open_timeline(read, false);
}

static bool is_of_known_server(const struct timeline_read *read)
{
    const struct known_generation *known = generation_known_for(read);
    return (!read->timelines->is_cluster || generation_is_fresh(read)) &&
           known->connection == read->connection &&
           known->server == read->timeline.generation.server;
}

static void on_read(void *context, const struct lio_redis_result *result)
{
    struct timeline_read *read = context;
    const struct timeline *timeline = &read->timeline;
    struct error error;
    read->timelines->unanswered--;
    read->connection = result->connection;
    bool answered = result->status == LIO_OK || result->status == LIO_REFUSED;
    bool is_known = result->status == LIO_OK && result->reply->type == REDIS_REPLY_STRING &&
                    timeline_decode(&read->timeline, result->reply->str, result->reply->len) &&
                    is_of_known_server(read);
    bool warm = is_known && timeline->generation.epoch == read->epoch &&
                timeline->list.floor != TIMELINE_BUILDING;
    if (!warm &&
        (read->peeks || (result->status == LIO_OK && result->reply->type == REDIS_REPLY_NIL)))
        read->state = TIMELINE_MISSING;
    if (read->state == TIMELINE_MISSING || warm || !answered)
        read->done(read->context, timelines_explain(&error, result));
    else
        open_timeline(read, !is_known);
}

static void send_reads(void *context)
{
    struct timelines *timelines = context;
    lio_throttle_stop(&timelines->sending);
    pacer_note_send(&timelines->pacer, clock_steady_us(), timelines->unsent_count);
    for (size_t i = 0; i < timelines->unsent_count; i++) {
        struct timeline_read *read = timelines->unsent[i];
        struct timeline_key key = timeline_key(timelines, read->user);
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
    if (pacer_may_doze(&timelines->pacer, now_us))
        lio_doze_until(timelines->loop, &timelines->sending.timer);
}

void timelines_share_trip(struct timelines *timelines)
{
    if (timelines->unsent_count > 0)
        lio_throttle_hurry(&timelines->sending);
}

void timelines_on_written(void *join, const struct lio_redis_result *result)
{
    struct error error;
    join_done(join, timelines_explain(&error, result));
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

    struct timeline_key key = timeline_key(timelines, user);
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
    struct timeline_key key = timeline_key(timelines, user);
    char bytes[16];
    be64_store(bytes, change.key);
    be64_store(bytes + 8, change.value);
    struct lio_redis_arg args[] = {{key.text, KEY_SIZE}, {bytes, sizeof bytes}};
    lio_redis_eval(timelines->redis, LUA_JOURNAL, args, ARRAY_SIZE(args), 1, timelines_on_written,
                   join_add(join_new(done, context)));
    timelines_share_trip(timelines);
}

void timelines_drop(struct timelines *timelines, int64_t user, done_fn *done, void *context)
{
    struct timeline_key key = timeline_key(timelines, user);
    struct lio_redis_arg args[] = {{"DEL", 3}, {key.text, KEY_SIZE}};
    lio_redis_command(timelines->redis, args, ARRAY_SIZE(args), timelines_on_written,
                      join_add(join_new(done, context)));
}

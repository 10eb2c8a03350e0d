#include "cache/timeline_keys.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/join.h"
#include "base/mem.h"
#include "cache/timelines_private.h"

enum {
    USER_DIGITS = 16, /* at the end of a key */
};

static const struct error *explain(struct error *error, const struct lio_redis_result *result)
{
    return result->status == LIO_OK
               ? NULL
               : error_format(error, STATUS_UNAVAILABLE, "Redis: %s", result->cause);
}

static struct lio_redis_arg word(const char *text)
{
    return (struct lio_redis_arg){text, strlen(text)};
}

static void read_scan(struct timeline_scan *scan, const redisReply *reply, size_t servers)
{
    snprintf(scan->cursor, sizeof scan->cursor, "%s", reply->element[0]->str);
    scan->server += strcmp(scan->cursor, "0") == 0;
    scan->ended = scan->server >= servers;
    for (size_t i = 0; i < reply->element[1]->elements; i++) {
        const redisReply *key = reply->element[1]->element[i];
        scan->keys_seen++;
        if (key->len != strlen(TIMELINE_KEY_PATTERN))
            continue;
        int64_t user = (int64_t)strtoull(key->str + key->len - USER_DIGITS, NULL, 16);
        if (strcmp(timeline_key(scan->timelines, user).text, key->str) == 0)
            numbers_add(&scan->users, user);
    }
}

static void on_scanned(void *context, const struct lio_redis_result *result)
{
    struct timeline_scan *scan = context;
    if (result->status == LIO_OK)
        read_scan(scan, result->reply, result->servers);
    scan->done(scan->context, explain(&(struct error){0}, result));
}

void timelines_scan(struct timelines *timelines, struct timeline_scan *scan, done_fn *done,
                    void *context)
{
    struct lio_redis_arg args[] = {
        word("SCAN"),
        word(scan->cursor[0] != '\0' ? scan->cursor : "0"),
        word("COUNT"),
        word("1000"),
    };
    scan->users.count = 0;
    scan->timelines = timelines;
    scan->done = done;
    scan->context = context;
    lio_redis_command_to(timelines_redis(timelines), scan->server, args, ARRAY_SIZE(args),
                         on_scanned, scan);
}

static void on_shortened(void *join, const struct lio_redis_result *result)
{
    join_done(join, explain(&(struct error){0}, result));
}

static void shorten(struct timelines *timelines, const char *key, int64_t idle_ms,
                    struct join *join)
{
    struct decimal idle;
    struct lio_redis_arg args[] = {word("PEXPIRE"), word(key), decimal_arg(&idle, idle_ms),
                                   word("LT")};
    lio_redis_command(timelines->redis, args, ARRAY_SIZE(args), on_shortened, join_add(join));
}

void timelines_shorten(struct timelines *timelines, const struct numbers *users, int64_t idle_ms,
                       done_fn *done, void *context)
{
    struct join *join = join_new(done, context);
    for (size_t i = 0; i < users->count; i++)
        shorten(timelines, timeline_key(timelines, users->items[i]).text, idle_ms, join);
    if (!timelines->is_cluster)
        shorten(timelines, timelines_openings_key(timelines).text, idle_ms, join);
}

/* 0 if INFO lacks the field. */
static int64_t info_number(const char *info, const char *field)
{
    const char *found = strstr(info, field);
    return found != NULL ? strtoll(found + strlen(field), NULL, 10) : 0;
}

static void add_usage(struct redis_usage *usage, const char *info)
{
    int64_t max_bytes = info_number(info, "\nmaxmemory:");
    usage->keys += info_number(info, "\ndb0:keys=");
    usage->used_bytes += info_number(info, "\nused_memory:");
    usage->max_bytes += max_bytes;
    usage->oldest_version = MIN(usage->oldest_version, info_number(info, "\nredis_version:"));
    usage->is_unbounded |= max_bytes == 0;
    usage->refuses_when_full |= strstr(info, "\nmaxmemory_policy:noeviction") != NULL;
}

struct usage_read {
    struct timelines *timelines;
    size_t server;
    struct redis_usage *usage;
    done_fn *done;
    void *context;
};

static void ask_for_usage(struct usage_read *read);

static void on_usage(void *context, const struct lio_redis_result *result)
{
    struct usage_read *read = context;
    if (result->status == LIO_OK)
        add_usage(read->usage, result->reply->str);
    if (result->status == LIO_OK && ++read->server < result->servers) {
        ask_for_usage(read);
        return;
    }
    read->done(read->context, explain(&(struct error){0}, result));
    free(read);
}

static void ask_for_usage(struct usage_read *read)
{
    struct lio_redis_arg info = word("INFO");
    lio_redis_command_to(timelines_redis(read->timelines), read->server, &info, 1, on_usage, read);
}

void timelines_read_usage(struct timelines *timelines, struct redis_usage *usage, done_fn *done,
                          void *context)
{
    *usage = (struct redis_usage){.oldest_version = INT64_MAX};
    struct usage_read read = {timelines, 0, usage, done, context};
    ask_for_usage(mem_copy(&read, sizeof read));
}

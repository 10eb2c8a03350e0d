#include "cache/timeline_keys.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/join.h"
#include "base/mem.h"

enum {
    USER_DIGITS = 16, /* at the end of a key */
};

/* Commands whose replies go to one reader. */
struct call {
    struct join commands;
    void (*read)(const redisReply *reply, void *result); /* NULL if they do not matter */
    void *result;
    done_fn *done;
    void *context;
};

static void on_call_done(void *context, const struct error *error)
{
    struct call *call = context;
    call->done(call->context, error);
    free(call);
}

static struct call *call_new(struct call fields)
{
    struct call *call = mem_copy(&fields, sizeof fields);
    join_init(&call->commands, on_call_done, call);
    return call;
}

static void on_reply(void *context, const struct lio_redis_result *result)
{
    struct call *call = context;
    bool answered = result->status == LIO_OK;
    if (answered && call->read != NULL)
        call->read(result->reply, call->result);
    join_done(&call->commands,
              answered ? NULL : ERROR(STATUS_UNAVAILABLE, "Redis: %s", result->cause));
}

static void send_command(struct timelines *timelines, struct call *call,
                         const struct lio_redis_arg *args, size_t count)
{
    join_add(&call->commands);
    lio_redis_command(timelines_redis(timelines), args, count, on_reply, call);
}

static struct lio_redis_arg word(const char *text)
{
    return (struct lio_redis_arg){text, strlen(text)};
}

static void read_scan(const redisReply *reply, void *result)
{
    struct timeline_scan *scan = result;
    snprintf(scan->cursor, sizeof scan->cursor, "%s", reply->element[0]->str);
    scan->ended = strcmp(scan->cursor, "0") == 0;
    for (size_t i = 0; i < reply->element[1]->elements; i++) {
        const redisReply *key = reply->element[1]->element[i];
        scan->keys_seen++;
        if (key->len != strlen(TIMELINE_KEY_PATTERN))
            continue;
        int64_t user = (int64_t)strtoull(key->str + key->len - USER_DIGITS, NULL, 16);
        if (strcmp(timeline_key(user).text, key->str) == 0)
            numbers_add(&scan->users, user);
    }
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
    struct call *call = call_new(
        (struct call){.read = read_scan, .result = scan, .done = done, .context = context});
    send_command(timelines, call, args, ARRAY_SIZE(args));
}

void timelines_shorten(struct timelines *timelines, const struct numbers *users, int64_t idle_ms,
                       done_fn *done, void *context)
{
    char idle[24];
    snprintf(idle, sizeof idle, "%" PRId64, idle_ms);
    struct call *call = call_new((struct call){.done = done, .context = context});
    for (size_t i = 0; i < users->count; i++) {
        struct timeline_key key = timeline_key(users->items[i]);
        struct lio_redis_arg args[] = {word("PEXPIRE"), word(key.text), word(idle), word("LT")};
        send_command(timelines, call, args, ARRAY_SIZE(args));
    }
}

/* 0 if INFO lacks the field. */
static int64_t info_number(const char *info, const char *field)
{
    const char *found = strstr(info, field);
    return found != NULL ? strtoll(found + strlen(field), NULL, 10) : 0;
}

static void read_usage(const redisReply *reply, void *result)
{
    *(struct redis_usage *)result = (struct redis_usage){
        .keys = info_number(reply->str, "\ndb0:keys="),
        .used_bytes = info_number(reply->str, "\nused_memory:"),
        .max_bytes = info_number(reply->str, "\nmaxmemory:"),
    };
}

void timelines_read_usage(struct timelines *timelines, struct redis_usage *usage, done_fn *done,
                          void *context)
{
    struct lio_redis_arg args[] = {word("INFO")};
    struct call *call = call_new(
        (struct call){.read = read_usage, .result = usage, .done = done, .context = context});
    send_command(timelines, call, args, ARRAY_SIZE(args));
}

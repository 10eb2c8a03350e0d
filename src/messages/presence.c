#include "messages/presence.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/steps.h"
#include "base/timestamp.h"
#include "feed/fields.h"
#include "feed/id.h"
#include "messages/signals.h"
#include "messages/store_conversations.h"
#include "messages/store_users.h"

#define KEPT_SECONDS "2592000" /* 30 days */

enum {
    PARTNERS_TOLD = 20 /* of the latest conversations */
};

struct operation {
    struct steps steps;
    struct service *service;
    int64_t viewer;
    struct presence *presence;
    struct presence own; /* for those who bring none */
    struct stance stance;
    char writer[USER_NAME_MAX + 1];
    struct numbers latest;
    done_fn *done;
    void *context;
};

static void on_reply(void *context, const struct lio_redis_result *result)
{
    struct operation *op = context;
    if (result->status == LIO_OK && result->reply->type == REDIS_REPLY_STRING)
        id_parse(result->reply->str, result->reply->len, &op->presence->seen_ms);
    steps_resume(&op->steps, result->status == LIO_OK
                                 ? NULL
                                 : ERROR(STATUS_UNAVAILABLE, "Redis: %s", result->cause));
}

/* The key is put in after the first word. */
static void ask_redis(struct operation *op, const char *const *words, size_t count)
{
    char key[48];
    struct lio_redis_arg args[8];
    snprintf(key, sizeof key, "feedd:%08" PRIx32 ":seen:%016" PRIx64,
             (uint32_t)op->service->process->namespace, (uint64_t)op->presence->user);
    for (size_t i = 0; i <= count; i++) {
        const char *word = i == 1 ? key : words[i - (i > 1)];
        args[i] = (struct lio_redis_arg){word, strlen(word)};
    }
    steps_wait(&op->steps);
    lio_redis_command(timelines_redis(op->service->timelines), args, count + 1, on_reply, op);
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    numbers_fini(&op->latest);
    free(op);
}

static void start(step_fn *const *steps, struct operation op)
{
    struct operation *kept = mem_copy(&op, sizeof op);
    kept->presence = op.presence != NULL ? op.presence : &kept->own;
    steps_run(&kept->steps, steps, end, kept);
}

/* Reading. ------------------------------------------------------------------------------------- */

static void load(void *context)
{
    struct operation *op = context;
    int64_t user = op->presence->user;
    stance_load(op->service->store, user, op->viewer, &op->stance, AWAIT(&op->steps));
    pair_has_written(op->service->store, user, op->viewer, op->writer, AWAIT(&op->steps));
    ask_redis(op, (const char *[]){"GET"}, 1);
}

static void decide(void *context)
{
    struct operation *op = context;
    const struct stance *stance = &op->stance;
    struct presence *presence = op->presence;
    presence->is_known = (stance->follows || op->writer[0] != '\0') && !stance->is_blocked &&
                         stance->state == USER_ACTIVE &&
                         stance->settings.shows_presence == CHOICE_YES;
    presence->seen_ms = presence->is_known ? presence->seen_ms : 0;
    if (presence->is_known)
        memcpy(presence->name, stance->follows ? stance->name : op->writer, sizeof presence->name);
}

void presence_load(struct service *service, int64_t viewer, struct presence *presence,
                   done_fn *done, void *context)
{
    static step_fn *const steps[] = {load, decide, NULL};
    presence->seen_ms = 0;
    start(steps, (struct operation){.service = service,
                                    .viewer = viewer,
                                    .presence = presence,
                                    .done = done,
                                    .context = context});
}

int64_t presence_lasts_until(const struct service *service, const struct presence *presence)
{
    return presence->seen_ms + service->process->settings->messages.presence_ms;
}

static bool is_online(const struct service *service, const struct presence *presence)
{
    return presence_lasts_until(service, presence) > process_time_ms(service->process);
}

void presence_render(const struct service *service, const struct presence *presence,
                     struct buf *out)
{
    buf_add_string(out, "{\"id\":");
    text_render(presence->name, out);
    buf_printf(out,
               ",\"online\":%s,\"last_seen\":", is_online(service, presence) ? "true" : "false");
    if (presence->seen_ms != 0)
        buf_printf(out, "\"%s\"}", timestamp_format(presence->seen_ms).text);
    else
        buf_add_string(out, "null}");
}

/* Writing. ------------------------------------------------------------------------------------- */

static void note_life(void *context)
{
    struct operation *op = context;
    char now[24];
    snprintf(now, sizeof now, "%" PRId64, process_time_ms(op->service->process));
    ask_redis(op, (const char *[]){"SET", now, "GET", "EX", KEPT_SECONDS}, 5);
}

static void list_partners(void *context)
{
    struct operation *op = context;
    if (is_online(op->service, op->presence) || op->service->process->stopping)
        steps_finish(&op->steps);
    else
        inbox_list_latest(op->service->store, op->presence->user,
                          (struct list_position){ID_MAX, ID_MAX}, PARTNERS_TOLD, &op->latest,
                          AWAIT(&op->steps));
}

/* Each stream that gets the signal checks for itself whether its user may know. */
static void signal_arrival(void *context)
{
    struct operation *op = context;
    struct numbers keys = {0};
    numbers_add(&keys, key_of_onlookers(op->presence->user));
    for (size_t i = 2; i < op->latest.count; i += 3)
        if (op->latest.items[i] != 0)
            numbers_add(&keys, op->latest.items[i]);
    signal_send(op->service, &(struct signal){SIGNAL_ONLINE, .subject = op->presence->user}, &keys);
    numbers_fini(&keys);
}

void presence_refresh(struct service *service, int64_t user)
{
    static step_fn *const steps[] = {note_life, list_partners, signal_arrival, NULL};
    start(steps, (struct operation){.service = service, .own.user = user, .done = service_ignore});
}

static void delete_key(void *context)
{
    ask_redis(context, (const char *[]){"DEL"}, 1);
}

void presence_forget(struct service *service, int64_t user, done_fn *done, void *context)
{
    static step_fn *const steps[] = {delete_key, NULL};
    start(steps, (struct operation){
                     .service = service, .own.user = user, .done = done, .context = context});
}

/* Direct messages, with receipts, presence and typing. message.h has the idea. */
#include "base/part.h"

#include "messages/deliver.h"
#include "messages/handlers.h"
#include "messages/message_events.h"
#include "messages/presence.h"
#include "messages/presence_events.h"
#include "messages/records.h"
#include "messages/renew.h"
#include "messages/repair.h"
#include "messages/schema.h"
#include "messages/show_message.h"
#include "openapi.json.h"
#include "service/worker/eraser.h"

static bool is_on(const struct settings *settings)
{
    return settings->messages.enabled;
}

static void forget_messages(struct service *service, int64_t user, bool *unfinished, done_fn *done,
                            void *context)
{
    conversations_forget_user(service->store, user, unfinished, done, context);
}

/* The key has only two numbers and expires, so an erasure does not wait for Redis. */
static void forget_presence(struct service *service, int64_t user, bool *unfinished, done_fn *done,
                            void *context)
{
    *unfinished = false;
    if (is_on(service->process->settings))
        presence_forget(service, user, service_ignore, NULL);
    done(context, NULL);
}

static const struct erasure_task erasures[] = {
    {"messages", forget_messages}, {"presence", forget_presence}, {0}};

static const struct event_source *const events[] = {&life_source, &message_source, &presence_source,
                                                    NULL};

const struct part messages_part = {
    .name = "messages",
    .is_on = is_on,
    .repair = repair_inboxes,
    .routes = messages_routes,
    .openapi = JSON_OPENAPI,
    .schema = &messages_schema,
    .jobs = message_jobs,
    .events = events,
    .exports = message_exports,
    .user_fields = message_user_fields,
    .erasures = erasures,
    .chores = message_chores,
    .records = message_records,
    .reportables = message_reportables,
    .holders = message_holders,
};

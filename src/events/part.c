/* Events: a log of what happens, for the app's back end to read or to be sent. */
#include "base/part.h"

#include <sys/param.h>

#include "base/settings_doubt.h"
#include "events/routes.h"
#include "events/sender.h"
#include "events/signature.h"
#include "events/store.h"
#include "events/sweep.h"
#include "events/types.h"
#include "events/webhook.h"
#include "openapi.json.h"
#include "service/worker/eraser.h"

enum {
    WEBHOOK_GAP_MS = 200
};

static void check_settings(struct settings *settings, const char *path, struct buf *mistakes)
{
    struct error error;
    const char *url = settings->webhook.url;
    const struct string_list *secrets = &settings->webhook.secrets;
    if (!event_types_parse(settings->events.types, &(int64_t){0}, &error))
        settings_add_mistake(settings, path, mistakes, "events.types", error.detail);
    if (url != NULL && !sender_takes_url(url))
        settings_add_mistake(settings, path, mistakes, "webhook.url",
                             "must be a URL that starts with https:// or http://");
    if (url != NULL && (secrets->count == 0 || settings->events.types == NULL))
        settings_add_mistake(settings, path, mistakes, "webhook.url",
                             "needs webhook.secret, and events.types to say what to send");
    for (size_t i = 0; i < secrets->count; i++)
        if (!secret_is_valid(secrets->items[i]))
            settings_add_mistake(settings, path, mistakes, "webhook.secret",
                                 "must be whsec_ and the base64 of 24 to 64 bytes; make one with "
                                 "`echo whsec_$(openssl rand -base64 32)`");
}

static int64_t between_sweeps(const struct settings *settings)
{
    return MIN(settings->events.keep_ms, CHORE_RARELY_MS);
}

static int64_t between_webhooks(const struct settings *settings)
{
    return settings->webhook.url != NULL ? WEBHOOK_GAP_MS : 0;
}

static const struct chore_kind chores[] = {
    {"old events", sweep_events, .pause_ms = between_sweeps},
    {"the webhook", send_webhooks, true, between_webhooks, sender_free},
    {0},
};

static void forget_user(struct service *service, int64_t user, bool *unfinished, done_fn *done,
                        void *context)
{
    events_forget_user(service->store, user, unfinished, done, context);
}

static const struct erasure_task erasures[] = {{"events", forget_user}, {0}};

const struct part events_part = {
    .name = "events",
    .check_settings = check_settings,
    .write_metrics = webhook_write_metrics,
    .routes = events_routes,
    .openapi = JSON_OPENAPI,
    .schema = &events_schema,
    .erasures = erasures,
    .chores = chores,
};

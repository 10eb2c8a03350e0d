/* Examines every part, whichever of them is down. It changes nothing that users see. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/part.h"
#include "feedctl/cli/commands.h"
#include "feedctl/cli/ctl.h"
#include "feedctl/doctor/server_rules.h"
#include "store/cluster/process_list.h"
#include "store/cluster/settings_history.h"
#include "store/data/checkup.h"
#include "tokens/key_source.h"

enum {
    PROBE_IDLE_MS = 1000
};

/* Adds the outcome of a call, and returns it. */
static bool note_call(struct examined examined, const char *check, bool worked,
                      const struct error *error, const char *fix)
{
    findings_add(examined, check, worked, VERDICT_FAILURE, fix, "%s",
                 worked ? "in order" : error->detail);
    return worked;
}

static void examine_postgres(struct ops *ops, json_t *findings)
{
    STORE_FOREACH_NODE (node, ops->store) {
        struct examined server = {findings, store_server_name(ops->store, node)};
        struct server_facts facts;
        struct error error;
        if (note_call(server, "connection", server_facts_read(ops->store, node, &facts, &error),
                      &error, "Check that the server runs, and its connection string."))
            judge_postgres(server, &facts, store_cluster(ops->store));
    }
}

/* No installation has the namespace 0, in which this builds and drops a timeline. */
static bool try_timeline(struct ops *ops, struct error *error)
{
    struct timelines *timelines = ops_timelines(ops);
    struct timeline_read read = {.user = 1, .epoch = 1, .idle_ms = PROBE_IDLE_MS};
    bool worked =
        WAIT_FOR(ops->loop, error, timelines_read, timelines, &read) &&
        (read.state != TIMELINE_MISSING || WAIT_FOR(ops->loop, error, timelines_open, &read)) &&
        WAIT_FOR(ops->loop, error, timelines_drop, timelines, read.user);
    timeline_fini(&read.timeline);
    return worked;
}

static void examine_redis(struct ops *ops, struct examined redis)
{
    struct redis_usage usage;
    struct error error;
    if (!note_call(redis, "connection",
                   WAIT_FOR(ops->loop, &error, timelines_read_usage, ops_timelines(ops), &usage),
                   &error, "Check that Redis runs and allows INFO, and the settings of [redis]."))
        return;
    judge_redis(redis, &usage);
    note_call(redis, "rights", try_timeline(ops, &error), &error,
              "Name a primary, and let the user read, write and run scripts on the keys feedd:*.");
}

static void examine_nats(struct ops *ops, struct examined nats)
{
    struct error error;
    note_call(
        nats, "connection", wait_for_nats(ops, &error), &error,
        "Check that NATS runs with JetStream, that the user may create streams, and the settings of [nats].");
}

static bool is_used_twice(const struct string_list *keys, const struct string_list *secrets)
{
    for (size_t i = 0; i < keys->count; i++)
        for (size_t j = 0; j < secrets->count; j++)
            if (strcmp(keys->items[i], secrets->items[j]) == 0)
                return true;
    return false;
}

static void examine_tokens(const struct settings *settings, struct examined tokens)
{
    bool is_shared = is_used_twice(&settings->auth.server_keys, &settings->auth.jwt_secrets);
    findings_add(
        tokens, "secrets", !is_shared, VERDICT_FAILURE,
        "Make a new one with `openssl rand -hex 32`, or whoever signs users' tokens has the app's rights.",
        is_shared ? "a server key is also a JWT secret" : "no server key is a JWT secret");
    if (settings->auth.jwks_url == NULL)
        return;
    struct error error;
    struct key_set *keys = key_source_fetch(settings, &error);
    note_call(
        tokens, "jwks", keys != NULL, &error,
        "Set auth.jwks_url to the jwks_uri in the provider's /.well-known/openid-configuration.");
    if (keys != NULL)
        key_set_free(keys);
}

static void examine_parts(struct ctl *ctl, json_t *findings)
{
    struct ops *ops = &ctl->ops;
    PARTS_FOREACH_ROW (struct checkup, checkup, checkups) {
        if (!part_is_on(checkup_part, &ctl->settings) ||
            (checkup->needs_cluster && ops->cluster.map_version == 0))
            continue;
        struct error error;
        bool worked = WAIT_FOR(ops->loop, &error, checkup->run, ops->store);
        findings_add((struct examined){findings, checkup_part->name}, checkup->name, worked,
                     checkup->is_warning ? VERDICT_WARNING : VERDICT_FAILURE, checkup->fix, "%s",
                     worked ? "in order" : error.detail);
        if (!worked && !checkup->is_warning)
            break;
    }
}

static void examine_live_settings(struct ctl *ctl, struct examined feedd)
{
    struct history history;
    struct buf ignored = {0};
    if (WAIT_FOR(ctl->ops.loop, &(struct error){0}, history_read, ctl->ops.store, 1,
                 &ctl->live_fallback, &history)) {
        live_settings_list_ignored(&ctl->live_fallback, &history.entries[0].live, &ignored);
        const char *first = ignored.size > 0 ? ignored.data : "those of the file are in force";
        findings_add(feedd, "live settings", ignored.size == 0, VERDICT_WARNING,
                     "Run `feedctl config reload`, or correct the file.", "%.*s",
                     (int)strcspn(first, "\n"), first);
    }
    buf_fini(&ignored);
    history_fini(&history);
}

static void examine_processes(struct ops *ops, struct examined feedd)
{
    struct process_list live = {0};
    if (WAIT_FOR(ops->loop, &(struct error){0}, process_list_read, ops->store, &live)) {
        size_t apis = 0;
        for (size_t i = 0; i < live.count; i++)
            apis += live.processes[i].url != NULL;
        findings_add(feedd, "processes", apis > 0 && apis < live.count, VERDICT_WARNING,
                     "Start `feedd api` and `feedd worker`.", "%zu for the API and %zu as workers",
                     apis, live.count - apis);
    }
    process_list_fini(&live);
}

static void examine_installation(struct ctl *ctl, struct examined feedd)
{
    bool allows_reset = ctl->settings.admin.allow_reset;
    findings_add(feedd, "reset", !allows_reset, VERDICT_WARNING,
                 "In production, leave admin.allow_reset unset.", "`feedctl reset` is %s",
                 allows_reset ? "allowed" : "refused");
    if (ctl->ops.cluster.map_version != 0) {
        examine_live_settings(ctl, feedd);
        examine_processes(&ctl->ops, feedd);
    }
}

static bool run(struct ctl *ctl, struct error *error)
{
    struct ops *ops = &ctl->ops;
    json_t *findings = json_array();
    struct error unmapped;
    bool is_mapped =
        load_cluster(ops, &unmapped); /* without it, the lines of [servers] are asked */
    examine_postgres(ops, findings);
    if (!is_mapped && findings_count(findings, VERDICT_FAILURE) == 0)
        note_call((struct examined){findings, "feedd"}, "shard map", false, &unmapped,
                  "List the home server first under [servers], and run `feedctl migrate`.");
    examine_redis(ops, (struct examined){findings, "Redis"});
    examine_nats(ops, (struct examined){findings, "NATS"});
    examine_tokens(&ctl->settings, (struct examined){findings, "tokens"});
    examine_parts(ctl, findings);
    examine_installation(ctl, (struct examined){findings, "feedd"});

    int failures = findings_count(findings, VERDICT_FAILURE);
    if (ctl->line.json)
        terminal_json(json_pack("{s:O}", "findings", findings));
    else
        findings_print(findings);
    json_decref(findings);
    return failures == 0 || error_set(error, STATUS_CONFLICT, "%d of the checks failed", failures);
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "check the servers and the settings, and say how to fix what is wrong",
    .needs = NEEDS_STORE,
    .run = run,
};

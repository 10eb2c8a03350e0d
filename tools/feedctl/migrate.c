#include "store/migrate.h"

#include <inttypes.h>

#include "commands.h"
#include "ctl.h"
#include "store/cluster.h"

enum {
    QUERY_TIMEOUT_MS = 60000,
    TURN_TIMEOUT_MS = 600000,
};

static bool wait_for_turn(struct ctl *ctl, struct error *error)
{
    struct ctl_poll poll = ctl_poll_start(TURN_TIMEOUT_MS);
    for (bool taken; migrate_take_turn(ctl->store, &taken, error);) {
        if (taken)
            return true;
        terminal_progress("waiting for another migration to end");
        if (!ctl_poll_again(ctl, &poll))
            return error_set(error, STATUS_CONFLICT, "another migration is still running");
    }
    return false;
}

static void print_json(const struct settings *settings, const struct migrated_server *servers)
{
    json_t *list = json_array();
    for (size_t i = 0; i < settings->servers.count; i++)
        json_array_append_new(list,
                              json_pack("{s:s, s:I, s:I}", "name", settings->servers.items[i].name,
                                        "schema_before", servers[i].version_before, "shards",
                                        servers[i].shards));
    terminal_json(json_pack("{s:i, s:o}", "schema", SCHEMA_VERSION, "servers", list));
}

static void print_text(const struct settings *settings, const struct migrated_server *servers)
{
    for (size_t i = 0; i < settings->servers.count; i++) {
        const char *change = servers[i].version_before == 0               ? "created"
                             : servers[i].version_before < SCHEMA_VERSION ? "upgraded"
                                                                          : "up to date";
        terminal_line(stdout, "%s: %s, with schema %d and %" PRId64 " shards",
                      settings->servers.items[i].name, change, SCHEMA_VERSION, servers[i].shards);
    }
}

static bool run(struct ctl *ctl, struct error *error)
{
    struct migrated_server servers[SERVERS_MAX];
    if (!wait_for_turn(ctl, error) ||
        !migrate_run(ctl->store, &ctl->settings, ctl_operator().text, servers, error))
        return false;
    if (ctl->line.json)
        print_json(&ctl->settings, servers);
    else
        print_text(&ctl->settings, servers);
    return true;
}

const struct command migrate_command = {
    .name = "migrate",
    .summary = "create or upgrade the schema on every server",
    .needs = NEEDS_STORE,
    .query_timeout_ms = QUERY_TIMEOUT_MS,
    .run = run,
};

/* Checks only what holds at every moment, so that it can run under load. */
#include <inttypes.h>
#include <sys/param.h>

#include "feed/id.h"
#include "feedctl/cli/commands.h"
#include "feedctl/cli/ctl.h"
#include "store/admin/backlog.h"
#include "store/admin/crosscheck.h"
#include "store/admin/move.h"
#include "store/admin/shards.h"

enum {
    QUERY_TIMEOUT_MS = 600000
};

static bool check_server(struct ctl *ctl, int node, json_t *faults, struct error *error)
{
    const char *name = store_server_name(ctl->ops.store, node);
    terminal_progress("checking %s", name);
    json_t *own = json_array();
    bool checked = shards_check_ownership(ctl->ops.store, node, own, error) &&
                   shards_check_counts(ctl->ops.store, node, own, error);
    for (size_t i = 0; i < json_array_size(own); i++)
        json_array_append_new(
            faults, json_sprintf("%s %s", name, json_string_value(json_array_get(own, i))));
    json_decref(own);
    return checked;
}

struct lost_bodies {
    int64_t settled; /* a later post's body may not be written yet */
    int64_t count;
    int64_t example;
};

static bool find_settled_point(struct ctl *ctl, int64_t *settled, struct error *error)
{
    *settled = ID_MAX;
    STORE_FOREACH_NODE (node, ctl->ops.store) {
        struct backlog backlog;
        struct call call = {0};
        backlog_read(ctl->ops.store, node, ID_MAX, &backlog, call_done, &call);
        if (!call_wait(ctl->ops.loop, &call, error))
            return false;
        *settled = MIN(*settled, id_settled_point(backlog.clock, backlog.oldest));
    }
    return true;
}

static bool count_lost(void *context, const struct mismatch *mismatches, size_t count,
                       struct error *error)
{
    (void)error;
    struct lost_bodies *lost = context;
    for (size_t i = 0; i < count; i++) {
        if (mismatches[i].missing && mismatches[i].second <= lost->settled) {
            lost->count++;
            lost->example = mismatches[i].second;
        }
    }
    return true;
}

static bool check_bodies(struct ctl *ctl, json_t *faults, struct error *error)
{
    struct lost_bodies lost = {0};
    if (!find_settled_point(ctl, &lost.settled, error))
        return false;
    for (int shard = 0; shard < SHARD_COUNT; shard++) {
        terminal_progress("looking for the bodies of shard %d", shard);
        if (!crosscheck_shard(ctl->ops.store, CHECK_INDEX, shard, count_lost, &lost, error))
            return false;
    }
    if (lost.count > 0)
        json_array_append_new(faults,
                              json_sprintf("%" PRId64 " posts have no body, such as %" PRId64
                                           "; an unfinished import leaves some",
                                           lost.count, lost.example));
    return true;
}

static bool find_faults(struct ctl *ctl, json_t *faults, struct error *error)
{
    struct move move = {0};
    bool read = move_read(ctl->ops.store, &move, error);
    numbers_fini(&move.shards);
    if (move.version != 0)
        json_array_append_new(faults, json_string("a move is unfinished; run its command again"));
    if (!read || move.version != 0)
        return read;
    STORE_FOREACH_NODE (node, ctl->ops.store)
        if (!check_server(ctl, node, faults, error))
            return false;
    return json_array_size(faults) > 0 || check_bodies(ctl, faults, error);
}

static bool run(struct ctl *ctl, struct error *error)
{
    json_t *faults = json_array();
    bool checked = find_faults(ctl, faults, error);
    size_t count = json_array_size(faults);
    if (checked && ctl->line.json)
        terminal_json(json_pack("{s:O}", "faults", faults));
    for (size_t i = 0; checked && !ctl->line.json && i < count; i++)
        terminal_line(stdout, "%s", json_string_value(json_array_get(faults, i)));
    if (checked && !ctl->line.json && count == 0)
        terminal_line(stdout, "each of the %d shards is whole, and on its server alone",
                      SHARD_COUNT);
    json_decref(faults);
    return checked &&
           (count == 0 || error_set(error, STATUS_CONFLICT, "the shards have %zu faults", count));
}

const struct command shard_verify_command = {
    .name = "shard verify",
    .summary = "check that each shard is whole, and on the server that the map names",
    .query_timeout_ms = QUERY_TIMEOUT_MS,
    .follows_moves = true,
    .uses = "",
    .run = run,
};

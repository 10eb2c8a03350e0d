/* The commands that change the shard map. Each first concludes a move that was interrupted. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/settings_table.h"
#include "feed/shard_plan.h"
#include "feedctl/check/drain.h"
#include "feedctl/cli/commands.h"
#include "store/admin/backlog.h"
#include "store/admin/migrate.h"
#include "store/admin/move.h"
#include "store/admin/shards.h"
#include "store/pg/conninfo.h"

enum {
    QUERY_TIMEOUT_MS = 60000,
    DRAIN_TIMEOUT_MS = 600000,
};

static const struct quantity_range weight_range = {QUANTITY_COUNT, 0, 1000000};

#define DRY_RUN_OPTION                                        \
    {                                                         \
        "dry-run", NULL, "print the plan, and change nothing" \
    }

static const char *name_of(const struct ctl *ctl, int node)
{
    return ctl->ops.cluster.servers[node].name;
}

static bool find_server(const struct ctl *ctl, const char *name, int *node, struct error *error)
{
    *node = cluster_find_node(&ctl->ops.cluster, name);
    return *node >= 0 ||
           error_set(error, STATUS_NOT_FOUND,
                     "no server is named \"%.64s\", or it is retired; see `feedctl shard status`",
                     name);
}

static bool explain_failure(const struct move *move, struct error *error)
{
    struct error cause = *error;
    return error_set(error, cause.status, "%.260s. %s", cause.detail,
                     move->version != 0 ? "The move is unfinished: run the command again"
                                        : "The move was undone");
}

static bool take_over_map(struct ctl *ctl, struct error *error)
{
    struct move move = {0};
    bool taken = take_admin_lock(&ctl->ops, error) && load_cluster(&ctl->ops, error) &&
                 move_read(ctl->ops.store, &move, error);
    if (taken && move.version != 0) {
        taken = move_conclude(ctl->ops.store, &move, terminal_progress, error)
                    ? load_cluster(&ctl->ops, error)
                    : explain_failure(&move, error);
        if (taken)
            terminal_line(stderr, "%s the interrupted move of %zu shards from %s to %s",
                          move.switched ? "finished" : "undid", move.shards.count,
                          name_of(ctl, move.source), name_of(ctl, move.target));
    }
    numbers_fini(&move.shards);
    return taken;
}

static bool is_dry_run(const struct ctl *ctl)
{
    return command_line_option(&ctl->line, "dry-run") != NULL;
}

static bool begin(struct ctl *ctl, struct error *error)
{
    return is_dry_run(ctl) || take_over_map(ctl, error);
}

/* Moving. -------------------------------------------------------------------------------------- */

static void report_move(const struct ctl *ctl, const struct move *move, int64_t took_ms,
                        json_t *moves)
{
    const char *from = name_of(ctl, move->source);
    const char *to = name_of(ctl, move->target);
    json_t *shards = json_array();
    struct buf list = {0};
    for (size_t i = 0; i < move->shards.count; i++) {
        json_array_append_new(shards, json_integer(move->shards.items[i]));
        buf_printf(&list, "%s%" PRId64, i > 0 ? "," : "", move->shards.items[i]);
    }
    json_t *entry = json_pack("{s:s, s:s, s:o}", "from", from, "to", to, "shards", shards);
    if (move->switched)
        json_object_update_new(entry, json_pack("{s:I, s:I, s:I}", "rows", move->rows, "took_ms",
                                                took_ms, "pause_ms", move->pause_ms));
    json_array_append_new(moves, entry);

    if (!ctl->line.json && move->switched)
        terminal_line(stdout,
                      "moved %zu shards from %s to %s: %" PRId64 " rows in %.1f s; writes paused "
                      "for %" PRId64 " ms",
                      move->shards.count, from, to, move->rows, (double)took_ms / 1000,
                      move->pause_ms);
    else if (!ctl->line.json)
        terminal_line(stdout, "would move %zu shards from %s to %s: %s", move->shards.count, from,
                      to, list.data);
    buf_fini(&list);
}

/* Moves those of the planned shards that have the same source and target as `first`. */
static bool move_along(struct ctl *ctl, uint8_t planned[SHARD_COUNT], int first, json_t *moves,
                       struct error *error)
{
    const uint8_t *owners = ctl->ops.cluster.node_of_shard;
    struct move move = {.source = owners[first], .target = planned[first]};
    for (int shard = first; shard < SHARD_COUNT; shard++) {
        if (owners[shard] != move.source || planned[shard] != move.target)
            continue;
        numbers_add(&move.shards, shard);
        if (is_dry_run(ctl))
            planned[shard] = owners[shard];
    }
    int64_t started_us = clock_steady_us();
    bool moved = is_dry_run(ctl) || (move_run(ctl->ops.store, &move, terminal_progress, error)
                                         ? load_cluster(&ctl->ops, error)
                                         : explain_failure(&move, error));
    if (moved)
        report_move(ctl, &move, (clock_steady_us() - started_us) / 1000, moves);
    numbers_fini(&move.shards);
    return moved;
}

static bool carry_out(struct ctl *ctl, uint8_t planned[SHARD_COUNT], struct error *error)
{
    int count = 0;
    for (int shard = 0; shard < SHARD_COUNT; shard++)
        count += planned[shard] != ctl->ops.cluster.node_of_shard[shard];
    if (count > 0 && !is_dry_run(ctl) && !upgrade_check_finished(ctl->ops.store, error))
        return false;
    json_t *moves = json_array();
    for (int shard = 0; shard < SHARD_COUNT; shard++) {
        if (planned[shard] != ctl->ops.cluster.node_of_shard[shard] &&
            !move_along(ctl, planned, shard, moves, error)) {
            json_decref(moves);
            return false;
        }
    }
    if (ctl->line.json)
        terminal_json(json_pack("{s:b, s:i, s:O}", "dry_run", is_dry_run(ctl), "shards", count,
                                "moves", moves));
    else if (count == 0)
        terminal_line(stdout, "no shard needs to move");
    json_decref(moves);
    return true;
}

/* `leaver` is a node that is to give up all its shards, or SHARD_PLAN_ANY_DONOR. */
static bool plan(const struct ctl *ctl, int leaver, uint8_t planned[SHARD_COUNT],
                 struct error *error)
{
    int64_t weights[SERVERS_MAX] = {0};
    int64_t total = 0;
    CLUSTER_FOREACH_NODE (node, &ctl->ops.cluster)
        total += weights[node] = node != leaver ? ctl->ops.cluster.servers[node].weight : 0;
    if (total == 0)
        return error_set(error, STATUS_INVALID,
                         "no server that could take shards has a weight above 0");
    memcpy(planned, ctl->ops.cluster.node_of_shard, SHARD_COUNT);
    shard_plan(planned, weights, ctl->ops.cluster.node_count, leaver);
    return true;
}

static bool rebalance(struct ctl *ctl, struct error *error)
{
    uint8_t planned[SHARD_COUNT];
    return begin(ctl, error) && plan(ctl, SHARD_PLAN_ANY_DONOR, planned, error) &&
           carry_out(ctl, planned, error);
}

static bool parse_shard(const char **text, long *shard)
{
    char *end;
    *shard = strtol(*text, &end, 10);
    bool valid = end != *text && *shard >= 0 && *shard < SHARD_COUNT;
    *text = end;
    return valid;
}

/* Such as "7" or "0-15,200". */
static bool parse_shards(const char *operand, bool chosen[SHARD_COUNT], struct error *error)
{
    const char *text = operand;
    do {
        long first;
        bool valid = parse_shard(&text, &first);
        long last = first;
        if (valid && *text == '-') {
            text++;
            valid = parse_shard(&text, &last) && last >= first;
        }
        if (!valid || (*text != ',' && *text != '\0'))
            return error_set(
                error, STATUS_INVALID,
                "\"%.60s\" is not a list of shards from 0 to %d, such as 7 or 0-15,200", operand,
                SHARD_COUNT - 1);
        while (first <= last)
            chosen[first++] = true;
    } while (*text++ == ',');
    return true;
}

static bool move(struct ctl *ctl, struct error *error)
{
    bool chosen[SHARD_COUNT] = {0};
    int target;
    if (!parse_shards(ctl->line.operands[0], chosen, error) || !begin(ctl, error) ||
        !find_server(ctl, ctl->line.operands[1], &target, error))
        return false;
    uint8_t planned[SHARD_COUNT];
    for (int shard = 0; shard < SHARD_COUNT; shard++)
        planned[shard] = chosen[shard] ? (uint8_t)target : ctl->ops.cluster.node_of_shard[shard];
    return carry_out(ctl, planned, error);
}

/* Servers. ------------------------------------------------------------------------------------- */

static bool check_none_set_aside(struct ctl *ctl, int node, struct error *error)
{
    struct backlog left = {0};
    return WAIT_FOR(ctl->ops.loop, error, backlog_read, ctl->ops.store, node, 0, &left) &&
           (left.set_aside == 0 ||
            error_set(error, STATUS_CONFLICT,
                      "the server still holds writes that are set aside; see `feedctl status`"));
}

static bool retire(struct ctl *ctl, struct error *error)
{
    const char *name = ctl->line.operands[0];
    uint8_t planned[SHARD_COUNT];
    int node;
    if (!begin(ctl, error) || !find_server(ctl, name, &node, error))
        return false;
    if (node == STORE_HOME)
        return error_set(error, STATUS_INVALID,
                         "%s is the home server, which cannot be retired; to empty it, give it the "
                         "weight 0 and rebalance",
                         name);
    if (!plan(ctl, node, planned, error) || !carry_out(ctl, planned, error))
        return false;
    if (is_dry_run(ctl))
        return true;
    if (!drain_backlog(ctl, DRAIN_TIMEOUT_MS, error) || !check_none_set_aside(ctl, node, error) ||
        !shards_retire_server(ctl->ops.store, node, error) || !wait_for_catch_up(&ctl->ops, error))
        return false;
    if (!ctl->line.json)
        terminal_line(stdout, "%s is retired, and can be shut down", name);
    return true;
}

static void report_server(const struct ctl *ctl, int node)
{
    const struct cluster_server *server = &ctl->ops.cluster.servers[node];
    int shards = cluster_shard_count(&ctl->ops.cluster, node);
    if (ctl->line.json)
        terminal_json(json_pack("{s:s, s:I, s:i}", "name", server->name, "weight", server->weight,
                                "shards", shards));
    else
        terminal_line(stdout,
                      "%s has the weight %" PRId64
                      " and %d shards; `feedctl shard rebalance` gives "
                      "it its share",
                      server->name, server->weight, shards);
}

/* The file wins over the map, so another string for one of its servers would be stored unused. */
static bool check_against_file(const struct ctl *ctl, const struct server_setting *server,
                               struct error *error)
{
    const char *used = conninfo_choose(&ctl->settings, server->name, server->conninfo, error);
    return cluster_find_node(&ctl->ops.cluster, server->name) < 0 ||
           strcmp(used, server->conninfo) == 0 ||
           error_set(
               error, STATUS_INVALID,
               "[servers] has another connection string for %s; change it there, or give a new server a new name",
               server->name);
}

static bool add(struct ctl *ctl, struct error *error)
{
    struct server_setting newcomer = {ctl->line.operands[0], ctl->line.operands[1]};
    if (!setting_is_name(newcomer.name))
        return error_set(error, STATUS_INVALID,
                         "a server's name has 1 to 63 letters, digits, \"_\" and \"-\"");
    int64_t weight = WEIGHT_UNCHANGED;
    int node;
    if (!command_line_quantity(&ctl->line, "weight", weight_range, &weight, error) ||
        !conninfo_check("CONNINFO", newcomer.conninfo, error) || !take_over_map(ctl, error) ||
        !check_against_file(ctl, &newcomer, error) ||
        !migrate_add_server(ctl->ops.store, &newcomer, weight, terminal_progress, error) ||
        !load_cluster(&ctl->ops, error) || !find_server(ctl, newcomer.name, &node, error) ||
        !wait_for_catch_up(&ctl->ops, error))
        return false;
    report_server(ctl, node);
    return true;
}

static bool set_weight(struct ctl *ctl, struct error *error)
{
    int64_t weight;
    int node;
    if (!quantity_parse("WEIGHT", ctl->line.operands[1], weight_range, &weight, error) ||
        !find_server(ctl, ctl->line.operands[0], &node, error) ||
        !shards_set_weight(ctl->ops.store, node, weight, error) || !load_cluster(&ctl->ops, error))
        return false;
    report_server(ctl, node);
    return true;
}

const struct command shard_add_command = {
    .name = "shard add",
    .operands = "NAME CONNINFO",
    .summary = "add an empty PostgreSQL server, or change an added one's connection string",
    .min_operands = 2,
    .max_operands = 2,
    .options = {{"weight", "N", "its share of the shards against the others'; 1 unless given"}},
    .query_timeout_ms = QUERY_TIMEOUT_MS,
    .uses = "nats",
    .run = add,
};

const struct command shard_weight_command = {
    .name = "shard weight",
    .operands = "NAME WEIGHT",
    .summary = "set a server's share for the next rebalance",
    .min_operands = 2,
    .max_operands = 2,
    .uses = "",
    .run = set_weight,
};

const struct command shard_move_command = {
    .name = "shard move",
    .operands = "SHARDS NAME",
    .summary = "move shards, such as 7 or 0-15,200, to a server",
    .min_operands = 2,
    .max_operands = 2,
    .options = {DRY_RUN_OPTION},
    .query_timeout_ms = QUERY_TIMEOUT_MS,
    .uses = "",
    .run = move,
};

const struct command shard_rebalance_command = {
    .name = "shard rebalance",
    .summary = "move the fewest shards that give each server its share",
    .options = {DRY_RUN_OPTION},
    .query_timeout_ms = QUERY_TIMEOUT_MS,
    .uses = "",
    .run = rebalance,
};

const struct command shard_retire_command = {
    .name = "shard retire",
    .operands = "NAME",
    .summary = "move a server's shards to the others, and stop using it",
    .min_operands = 1,
    .max_operands = 1,
    .options = {DRY_RUN_OPTION},
    .query_timeout_ms = QUERY_TIMEOUT_MS,
    .uses = "nats",
    .run = retire,
};

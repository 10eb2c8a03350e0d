#include "feedctl/backup/restriction_list.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/timestamp.h"
#include "feed/id.h"
#include "feedctl/cli/commands.h"
#include "feedctl/cli/ctl.h"

/* Numbers of 64 bits are strings, so that the list outlasts tools that read them as doubles. */
static json_t *number_to_json(int64_t number)
{
    return json_sprintf("%" PRId64, number);
}

static bool number_from_text(const char *text, int64_t *number)
{
    char *end;
    *number = strtoll(text, &end, 10);
    return end != text && *end == '\0';
}

static void print_json(int64_t cluster_id, const struct restrictions *list)
{
    json_t *users = json_array();
    for (const struct restriction *each = list->items; each < list->items + list->count; each++)
        json_array_append_new(users, json_pack("{s:o, s:s?, s:s, s:o}", "number",
                                               number_to_json(each->user), "id",
                                               each->name[0] != '\0' ? each->name : NULL, "state",
                                               user_state_name(each->state), "erasure",
                                               number_to_json(each->erased_at)));
    terminal_json(
        json_pack("{s:o, s:o}", "installation", number_to_json(cluster_id), "users", users));
}

static void print_text(const struct restrictions *list)
{
    for (const struct restriction *each = list->items; each < list->items + list->count; each++)
        terminal_line(
            stdout, "%20" PRId64 "  %-9s  %-24s  %s", each->user, user_state_name(each->state),
            each->erased_at != 0 ? timestamp_format(id_time_ms(each->erased_at)).text : "",
            each->name);
    terminal_line(stdout, "%zu users are suspended, or were erased at the time shown", list->count);
}

static bool read_user(json_t *json, struct restriction *user)
{
    const char *number;
    json_t *name;
    const char *state;
    const char *erasure;
    if (json_unpack(json, "{s:s, s:o, s:s, s:s}", "number", &number, "id", &name, "state", &state,
                    "erasure", &erasure) != 0)
        return false;
    snprintf(user->name, sizeof user->name, "%s",
             json_is_string(name) ? json_string_value(name) : "");
    for (user->state = USER_ACTIVE; strcmp(user_state_name(user->state), state) != 0; user->state++)
        if (user->state == USER_ERASED)
            return false;
    return number_from_text(number, &user->user) && number_from_text(erasure, &user->erased_at);
}

static bool read_list(json_t *json, int64_t cluster_id, struct restrictions *list,
                      struct error *error)
{
    const char *installation;
    json_t *users;
    int64_t id;
    if (json_unpack(json, "{s:s, s:o}", "installation", &installation, "users", &users) != 0 ||
        !json_is_array(users))
        return error_set(error, STATUS_INVALID, "it is not from `feedctl restrictions --json`");
    if (!number_from_text(installation, &id) || id != cluster_id)
        return error_set(error, STATUS_INVALID, "it lists the users of another installation");
    for (size_t i = 0; i < json_array_size(users); i++) {
        struct restriction user;
        if (!read_user(json_array_get(users, i), &user))
            return error_set(error, STATUS_INVALID,
                             "user %zu lacks a valid number, id, state or erasure", i + 1);
        restrictions_add(list, &user);
    }
    return true;
}

bool restriction_list_load(const struct command_line *line, int64_t cluster_id,
                           struct restrictions *list, struct error *error)
{
    const char *path = command_line_option(line, "restrictions");
    if (path == NULL)
        return true;
    json_error_t mistake;
    json_t *json = json_load_file(path, 0, &mistake);
    bool read = json != NULL
                    ? read_list(json, cluster_id, list, error)
                    : error_set(error, STATUS_INVALID,
                                "it is not from `feedctl restrictions --json`: %s", mistake.text);
    json_decref(json);
    return read || error_prefix(error, "%s: ", path);
}

static bool read_all(const struct cluster *cluster, struct restrictions *list, struct error *error)
{
    bool read = true;
    CLUSTER_FOREACH_NODE (node, cluster) {
        struct session session = {0};
        read = read && session_open(&session, &cluster->servers[node], error) &&
               restrictions_read(&session, cluster->id, list, error);
        session_close(&session);
    }
    return read;
}

/* Under the lock, no user is on two servers or between them. */
static bool run(struct ctl *ctl, struct error *error)
{
    struct ops *ops = &ctl->ops;
    struct restrictions list = {0};
    bool read = take_admin_lock(ops, error) && load_cluster(ops, error) &&
                read_all(&ops->cluster, &list, error);
    if (read && ctl->line.json)
        print_json(ops->cluster.id, &list);
    else if (read)
        print_text(&list);
    free(list.items);
    return read;
}

const struct command restrictions_command = {
    .name = "restrictions",
    .summary = "list the users who were erased or are suspended, to apply that after a restore",
    .uses = "",
    .run = run,
};

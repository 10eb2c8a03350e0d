#include "groups/records.h"

#include <stdlib.h>

#include "base/join.h"
#include "base/mem.h"
#include "feed/fields.h"
#include "store/data/roles.h"

static const char field[] = "roles";

struct load {
    struct user_roles roles;
    json_t *record;
    done_fn *done;
    void *context;
};

static void on_loaded(void *context, const struct error *error)
{
    struct load *load = context;
    if (load->roles.by_name != NULL)
        json_object_set(load->record, field, load->roles.by_name);
    load->done(load->context, error);
    user_roles_fini(&load->roles);
    free(load);
}

static void load(struct store *store, int64_t user, json_t *record, done_fn *done, void *context)
{
    struct load *load = mem_new(sizeof *load);
    *load = (struct load){.record = record, .done = done, .context = context};
    roles_load(store, user, &load->roles, on_loaded, load);
}

static bool read_role(const char *group, const json_t *value, enum role *role, struct error *error)
{
    return name_check("a group's name", group, strlen(group), USER_NAME_MAX, error) &&
           role_parse(json_string_value(value), ROLE_REQUESTED, role, error) &&
           (*role != ROLE_MEMBER ||
            error_set(error, STATUS_INVALID, "a member needs a record of the type membership"));
}

static bool check(const json_t *record, struct error *error)
{
    json_t *roles = field_get(record, field);
    const char *group;
    json_t *value;
    if (!json_is_object(roles))
        return error_set(error, STATUS_INVALID, "%s must be an object, by group", field);
    json_object_foreach (roles, group, value)
        if (!read_role(group, value, &(enum role){0}, error))
            return error_prefix(error, "%s: ", field);
    return true;
}

static void save(struct store *store, int64_t user, const json_t *record, done_fn *done,
                 void *context)
{
    struct join *join = join_add(join_new(done, context));
    const char *group;
    json_t *value;
    enum role role;
    json_object_foreach (field_get(record, field), group, value)
        if (read_role(group, value, &role, &(struct error){0}))
            roles_import(store, user, group, role, join_done, join_add(join));
    join_done(join, NULL);
}

const struct user_field group_user_fields[] = {{field, load, check, save}, {0}};

static void forget_roles(struct service *service, int64_t account, bool *unfinished, done_fn *done,
                         void *context)
{
    roles_forget(service->store, account, unfinished, done, context);
}

const struct erasure_task group_erasures[] = {{"roles in a group", forget_roles}, {0}};

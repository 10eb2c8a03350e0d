/* Users' roles in groups, on the users' own shards. */
#pragma once

#include <jansson.h>

#include "feed/role.h"
#include "feed/ruling.h"
#include "store/data/relations.h"

struct role_change {
    struct user user;
    struct user group;
    bool is_private; /* the group */
    enum role wanted;
    enum role_changer changer;
    struct ruling ruling;
};

struct role_commit {
    enum write_outcome outcome;
    int64_t outbox_id; /* as for the entry that it begins or ends */
    enum role role;    /* as it then is */
};

void roles_commit(struct store *store, const struct role_change *change, struct role_commit *commit,
                  done_fn *done, void *context);

void roles_import(struct store *store, int64_t user, const char *group, enum role role,
                  done_fn *done, void *context);

/* It starts as zero. */
struct user_roles {
    struct numbers moderated; /* the groups, in no order */
    json_t *by_name;          /* each group's name with that of the role; NULL if there are none */
};

void roles_load(struct store *store, int64_t user, struct user_roles *roles, done_fn *done,
                void *context);
bool user_roles_moderate(const struct user_roles *roles, int64_t group);
void user_roles_fini(struct user_roles *roles);

/* As relations_list(), with those who have a role in a group. */
void roles_list(struct store *store, int64_t group, enum role role, struct list_position position,
                size_t limit, struct related_users *found, done_fn *done, void *context);

/* Removes some of the roles in a group. It sets `*had_any`, or leaves it. */
void roles_forget(struct store *store, int64_t group, bool *had_any, done_fn *done, void *context);

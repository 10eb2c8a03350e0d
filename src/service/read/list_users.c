#include "service/read/list_users.h"

#include <stdlib.h>

#include "base/mem.h"
#include "service/read/read_posts.h"
#include "store/data/reactions.h"
#include "store/data/roles.h"

struct listing {
    struct service *service;
    struct actor actor;
    struct user_list *list;
    int64_t owner;
    enum relation_kind kind;
    struct entry_query query;
    bool stands; /* the list, or the actor's membership of the group */
    struct user_roles roles;
    struct user_lookup owner_lookup;
    struct post_lookup post;
    done_fn *done;
    void *context;
};

static struct listing *listing_new(struct service *service, const struct actor *actor,
                                   struct user_list *list, done_fn *done, void *context)
{
    struct listing *op = mem_new(sizeof *op);
    *op = (struct listing){service, *actor, list, .done = done, .context = context};
    return op;
}

static void end(void *context, const struct error *error)
{
    struct listing *op = context;
    op->done(op->context, error);
    post_lookup_fini(&op->post);
    user_roles_fini(&op->roles);
    free(op);
}

/* A mute or a block outlasts a suspension, so its owner must be able to find it. */
static void on_users(void *context, const struct error *error)
{
    struct listing *op = context;
    bool lists_suspended = op->kind == RELATION_MUTING || op->kind == RELATION_BLOCKING;
    struct numbers shown = {0};
    for (size_t i = 0; i < op->list->related.users.count; i++) {
        struct user_lookup *user = &op->list->users[i];
        enum user_state state = user->access.account_status.state;
        if (!may_see_profile(&user->access) || user_state_is_erased(state) ||
            (state == USER_SUSPENDED && !lists_suspended))
            user->profile.name[0] = '\0';
        else
            numbers_add(&shown, op->list->related.users.items[i]);
    }
    struct viewer viewer = viewer_of(&op->actor);
    if (error == NULL && op->list->with_profiles)
        read_profiles(op->service, &viewer, &shown, &op->list->profiles, end, op);
    else
        end(op, error);
    numbers_fini(&shown);
}

/* A user's own lists show whom they block, and need no relations. */
static void on_listed(void *context, const struct error *error)
{
    static const struct actor app = {.is_app = true};
    struct listing *op = context;
    const struct numbers *users = &op->list->related.users;
    if (error != NULL || users->count == 0) {
        (error != NULL ? end : on_users)(op, error);
        return;
    }
    op->list->users = mem_new_array(users->count, sizeof *op->list->users);
    struct join *join = join_new(on_users, op);
    for (size_t i = 0; i < users->count; i++)
        read_user(op->service, op->owner_lookup.access.is_self ? &app : &op->actor,
                  &(struct user){.number = users->items[i]}, &op->list->users[i], join_done,
                  join_add(join));
}

static void on_owner(void *context, const struct error *error)
{
    struct listing *op = context;
    struct user_list *list = op->list;
    if (error == NULL && !may_see_lists(&op->owner_lookup.access))
        error = no_such_user();
    if (error != NULL)
        end(op, error);
    else
        relations_list(op->service->store, op->owner, op->kind, list->position, list->limit,
                       &list->related, on_listed, op);
}

void list_related_users(struct service *service, const struct actor *actor,
                        const struct user *owner, enum relation_kind kind, struct user_list *list,
                        done_fn *done, void *context)
{
    struct listing *op = listing_new(service, actor, list, done, context);
    op->owner = owner->number;
    op->kind = kind;
    read_user(service, actor, owner, &op->owner_lookup, on_owner, op);
}

static void on_post(void *context, const struct error *error)
{
    struct listing *op = context;
    struct user_list *list = op->list;
    error = post_lookup_check_visible(&op->post, error);
    if (error != NULL) {
        end(op, error);
        return;
    }
    op->query.target = post_lookup_subject(&op->post);
    if (op->query.collection != 0)
        entries_list(op->service->store, &op->query, list->position, list->limit, &list->related,
                     on_listed, op);
    else
        reactions_list_likers(op->service->store, op->query.target, list->position, list->limit,
                              &list->related, on_listed, op);
}

void list_likers(struct service *service, const struct actor *actor, const struct post_name *post,
                 struct user_list *list, done_fn *done, void *context)
{
    struct listing *op = listing_new(service, actor, list, done, context);
    find_post(service, actor, post, &op->post, on_post, op);
}

static void list_entries_unless(struct listing *op, const struct error *error)
{
    struct user_list *list = op->list;
    if (error != NULL)
        end(op, error);
    else if (op->query.role > ROLE_MEMBER)
        roles_list(op->service->store, op->query.target, op->query.role, list->position,
                   list->limit, &list->related, on_listed, op);
    else
        entries_list(op->service->store, &op->query, list->position, list->limit, &list->related,
                     on_listed, op);
}

static void on_list(void *context, const struct error *error)
{
    struct listing *op = context;
    list_entries_unless(op, error == NULL && !op->stands ? no_such_list() : error);
}

static void on_group(void *context, const struct error *error)
{
    static const struct error not_theirs = {STATUS_FORBIDDEN,
                                            "only a moderator of this group may list that role"};
    struct listing *op = context;
    const struct profile *profile = &op->owner_lookup.profile;
    bool moderates = op->actor.moderates || user_roles_moderate(&op->roles, op->query.target);
    struct group_access group = {true, op->stands || moderates || op->actor.is_app,
                                 profile->account_status};
    if (error == NULL && (!profile_stands(profile) || !may_see_group(&group)))
        error = no_such_group();
    if (error == NULL && op->query.role > ROLE_MODERATOR && !moderates)
        error = &not_theirs;
    list_entries_unless(op, error);
}

static void load_group(struct listing *op)
{
    struct store *store = op->service->store;
    struct join *join = join_new(on_group, op);
    users_load_profile(store, op->query.target, &op->owner_lookup.profile, join_done,
                       join_add(join));
    if (op->query.role > ROLE_MODERATOR)
        roles_load(store, op->actor.user.number, &op->roles, join_done, join_add(join));
    entries_check(store, op->actor.user.number, COLLECTION_GROUPS, op->query.target, &op->stands,
                  join_done, join_add(join));
}

void list_entry_users(struct service *service, const struct actor *actor,
                      const struct entry_query *query, const struct post_name *post,
                      struct user_list *list, done_fn *done, void *context)
{
    struct listing *op = listing_new(service, actor, list, done, context);
    op->query = *query;
    if (post != NULL)
        find_post(service, actor, post, &op->post, on_post, op);
    else if (query->collection == COLLECTION_GROUPS && query->target != 0)
        load_group(op);
    else if (query->collection == COLLECTION_LIST_MEMBERS)
        entries_check(service->store, query->owner, COLLECTION_LISTS, query->tag, &op->stands,
                      on_list, op);
    else
        list_entries_unless(op, NULL);
}

void user_list_fini(struct user_list *list)
{
    buf_fini(&list->profiles);
    numbers_fini(&list->related.users);
    free(list->users);
}

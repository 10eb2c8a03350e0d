#include "service/read_user.h"

#include <stdlib.h>

#include "base/mem.h"
#include "feed/id.h"
#include "feed/visibility.h"

struct profile_read {
    struct user user;
    struct profile *profile;
    struct relation relation;
    struct join loads;
    done_fn *done;
    void *context;
};

static void on_profile_loaded(void *context, const struct error *error)
{
    struct profile_read *read = context;
    struct error refusal;
    if (error == NULL)
        error = user_check_stored_name(&read->user, read->profile->name, &refusal);
    if (error == NULL && !may_see_user(&read->relation))
        error = error_format(&refusal, STATUS_NOT_FOUND, "no such user");
    read->done(read->context, error);
    free(read);
}

void read_profile(struct service *service, const struct actor *actor, const struct user *user,
                  struct profile *profile, done_fn *done, void *context)
{
    struct profile_read *read = mem_new(sizeof *read);
    *read =
        (struct profile_read){.user = *user, .profile = profile, .done = done, .context = context};
    join_init(&read->loads, on_profile_loaded, read);
    users_load_profile(service->store, user->number, profile, join_done, join_add(&read->loads));
    if (!actor_acts_for(actor, user->number))
        relations_load(service->store, actor->user.number, user->number, &read->relation, join_done,
                       join_add(&read->loads));
}

struct posts_read {
    int64_t author;
    struct numbers authors;
    struct profile profile;
    struct view_state view;
    struct timeline no_timeline;
    struct page_fill fill;
    done_fn *done;
    void *context;
};

static void end_posts_read(void *context, const struct error *error)
{
    struct posts_read *read = context;
    read->done(read->context, error);
    timeline_fini(&read->no_timeline);
    free(read);
}

static void on_author_checked(void *context, const struct error *error)
{
    struct posts_read *read = context;
    if (error != NULL) {
        end_posts_read(read, error);
        return;
    }
    read->view = view_read(read->fill.service->process->view);
    fill_page(&read->fill, end_posts_read, read);
}

void read_user_posts(struct service *service, const struct actor *actor, const struct user *user,
                     struct page *page, done_fn *done, void *context)
{
    struct posts_read *read = mem_new(sizeof *read);
    *read = (struct posts_read){
        .author = user->number,
        .authors = {.items = &read->author, .count = 1},
        .no_timeline.list.floor = ID_MAX,
        .fill = {service, page, &read->view, &read->authors, .timeline = &read->no_timeline},
        .done = done,
        .context = context,
    };
    read_profile(service, actor, user, &read->profile, on_author_checked, read);
}

struct list_read {
    struct store *store;
    int64_t owner;
    struct profile profile;
    struct user_list *list;
    struct join names;
    done_fn *done;
    void *context;
};

static void end_list_read(void *context, const struct error *error)
{
    struct list_read *read = context;
    read->done(read->context, error);
    free(read);
}

static void on_listed(void *context, const struct error *error)
{
    struct list_read *read = context;
    struct user_list *list = read->list;
    const struct numbers *users = &list->related.users;
    if (error != NULL || users->count == 0) {
        end_list_read(read, error);
        return;
    }
    list->profiles = mem_new_array(users->count, sizeof *list->profiles);
    join_init(&read->names, end_list_read, read);
    for (size_t i = 0; i < users->count; i++)
        users_load_profile(read->store, users->items[i], &list->profiles[i], join_done,
                           join_add(&read->names));
}

static void on_owner_checked(void *context, const struct error *error)
{
    struct list_read *read = context;
    struct user_list *list = read->list;
    if (error != NULL)
        end_list_read(read, error);
    else
        relations_list(read->store, read->owner, list->kind, list->position, list->limit,
                       &list->related, on_listed, read);
}

void read_user_list(struct service *service, const struct actor *actor, const struct user *user,
                    struct user_list *list, done_fn *done, void *context)
{
    struct list_read *read = mem_new(sizeof *read);
    *read = (struct list_read){
        .store = service->store,
        .owner = user->number,
        .list = list,
        .done = done,
        .context = context,
    };
    read_profile(service, actor, user, &read->profile, on_owner_checked, read);
}

void user_list_fini(struct user_list *list)
{
    numbers_fini(&list->related.users);
    free(list->profiles);
}

void read_relations(struct service *service, const struct user *user, const struct user *others,
                    size_t count, struct relation *relations, struct join *join)
{
    for (size_t i = 0; i < count; i++)
        relations_load(service->store, user->number, others[i].number, &relations[i], join_done,
                       join_add(join));
}

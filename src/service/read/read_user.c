#include "service/read/read_user.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "store/data/relations.h"

struct user_read {
    struct user user; /* without a name, nothing is judged */
    struct user_lookup *seen;
    struct join loads;
    done_fn *done;
    void *context;
};

const struct error *no_such_user(void)
{
    static const struct error error = {STATUS_NOT_FOUND, "no such user"};
    return &error;
}

const struct error *no_such_group(void)
{
    static const struct error error = {STATUS_NOT_FOUND, "no such group"};
    return &error;
}

const struct error *no_such_list(void)
{
    static const struct error error = {STATUS_NOT_FOUND, "no such list"};
    return &error;
}

static const struct error *judge(const struct user_read *read, struct error *error)
{
    if (!may_see_profile(&read->seen->access))
        return no_such_user();
    return user_check_stored_name(&read->user, read->seen->profile.name, error);
}

static void on_loaded(void *context, const struct error *error)
{
    struct user_read *read = context;
    struct error refusal;
    read->seen->access.account_status = read->seen->profile.account_status;
    if (error == NULL && read->user.name[0] != '\0')
        error = judge(read, &refusal);
    read->done(read->context, error);
    free(read);
}

void read_user(struct service *service, const struct actor *actor, const struct user *user,
               struct user_lookup *seen, done_fn *done, void *context)
{
    struct user_read *read = mem_new(sizeof *read);
    *read = (struct user_read){.user = *user, .seen = seen, .done = done, .context = context};
    seen->access.is_app = actor->is_app;
    seen->access.is_self = !actor->is_app && actor->user.number == user->number;
    join_init(&read->loads, on_loaded, read);
    users_load_profile(service->store, user->number, &seen->profile, join_done,
                       join_add(&read->loads));
    if (!actor_acts_for(actor, user->number))
        relations_load(service->store, actor->user.number, user->number, &seen->access.relation,
                       join_done, join_add(&read->loads));
}

struct counting {
    const struct user_lookup *seen;
    struct shown_counts *counts;
    struct uncounted_follows uncounted;
    done_fn *done;
    void *context;
};

static void on_uncounted(void *context, const struct error *error)
{
    struct counting *op = context;
    const struct profile *profile = &op->seen->profile;
    const struct access *access = &op->seen->access;
    bool is_suspended = profile->account_status.state == USER_SUSPENDED;
    bool has_lists = !is_suspended || access->is_app || access->is_self;
    *op->counts = (struct shown_counts){
        .followers = has_lists ? MAX(profile->followers - op->uncounted.followers, 0) : 0,
        .following = has_lists ? MAX(profile->following - op->uncounted.following, 0) : 0,
        .posts = is_suspended ? 0 : profile->posts,
        .partial = error != NULL,
    };
    op->done(op->context, NULL);
    free(op);
}

void count_for_profile(struct service *service, int64_t user, const struct user_lookup *seen,
                       struct shown_counts *counts, done_fn *done, void *context)
{
    struct counting *op = mem_new(sizeof *op);
    *op = (struct counting){seen, counts, .done = done, .context = context};
    users_load_uncounted(service->store, user, &op->uncounted, on_uncounted, op);
}

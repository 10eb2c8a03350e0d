#include "service/read/read_user.h"

#include <stdlib.h>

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

#include "service/worker/core_chores.h"

#include "imports/apply.h"
#include "service/worker/lapses.h"
#include "store/data/orphans.h"
#include "store/data/users.h"

/* Takes suspended users out of the counts, and back in, where one commit was not enough. */
static void recount_users(struct chore *chore, done_fn *done, void *context)
{
    users_advance_recounts(chore->service->store, chore->node, &chore->more, done, context);
}

/* Takes plain reposts out of the counts, and back in, as their originals go and come. */
static void recount_reposts(struct chore *chore, done_fn *done, void *context)
{
    orphans_check(chore->service->store, chore->node, &chore->more, done, context);
}

/* Finishes an import whose feedctl has gone. */
static void resume_import(struct chore *chore, done_fn *done, void *context)
{
    struct service *service = chore->service;
    import_apply(service->store, service->timelines, &service->process->stopping, NULL, done,
                 context);
}

const struct chore_kind core_chores[] = {
    {"recounts", .run = recount_users},
    {"counts of reposts", .run = recount_reposts},
    {"expiries", .run = end_lapsed},
    {"an import", .run = resume_import, .is_for_home = true},
    {0},
};

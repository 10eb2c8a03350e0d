#include "service/write/change_entry.h"

#include <stdlib.h>

#include "base/crash_point.h"
#include "base/mem.h"
#include "service/read/read_posts.h"
#include "service/write/announce.h"
#include "service/write/finish_write.h"

static step_fn load_user, check_user, load_post, check_post, commit, finish, check_visible;
static step_fn *const steps[] = {commit, finish, NULL};
static step_fn *const steps_on_user[] = {load_user, check_user, commit, finish, NULL};
static step_fn *const steps_on_post[] = {load_post, check_post,    commit,
                                         finish,    check_visible, NULL};

struct operation {
    struct steps steps;
    struct service *service;
    struct entry_change change;
    struct user_change user;
    struct user_commit stored_user;
    struct post_name name;
    struct post_lookup post;
    entry_check_fn *check;
    struct entry_commit commit;
    struct write_finish finish;
    done_fn *done;
    void *context;
};

static struct operation *operation_new(struct service *service, const struct entry_change *change,
                                       done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    op->service = service;
    op->change = *change;
    op->done = done;
    op->context = context;
    return op;
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    post_lookup_fini(&op->post);
    free(op);
}

void change_entry(struct service *service, const struct entry_change *change, done_fn *done,
                  void *context)
{
    struct operation *op = operation_new(service, change, done, context);
    steps_run(&op->steps, steps, end, op);
}

void change_entry_on_user(struct service *service, const struct entry_change *change,
                          const struct user *target, done_fn *done, void *context)
{
    struct operation *op = operation_new(service, change, done, context);
    op->change.entry.target = target->number;
    op->user = (struct user_change){*target, CHOICE_UNCHANGED, .imported = true};
    steps_run(&op->steps, change->action == ACTION_END ? steps : steps_on_user, end, op);
}

void change_entry_on_post(struct service *service, const struct entry_change *change,
                          const struct post_name *target, entry_check_fn *check, done_fn *done,
                          void *context)
{
    struct operation *op = operation_new(service, change, done, context);
    op->name = *target;
    op->check = check;
    steps_run(&op->steps, steps_on_post, end, op);
}

static void load_user(void *context)
{
    struct operation *op = context;
    users_load_profile(op->service->store, op->user.user.number, &op->stored_user.profile,
                       AWAIT(&op->steps));
}

/* An entry has only its target's number, so the name must be stored with the user. */
static void check_user(void *context)
{
    struct operation *op = context;
    const struct profile *profile = &op->stored_user.profile;
    struct error refusal;
    if (!steps_fail(&op->steps, profile_refuses_writes(profile, &op->user.user, &refusal)) &&
        profile->name[0] == '\0')
        users_change(op->service->store, &op->user, &op->stored_user, AWAIT(&op->steps));
}

static void load_post(void *context)
{
    struct operation *op = context;
    find_post(op->service, &(struct actor){.user = op->change.owner}, &op->name, &op->post,
              AWAIT(&op->steps));
}

static void check_post(void *context)
{
    struct operation *op = context;
    struct error refusal;
    op->change.entry.target = post_lookup_subject(&op->post);
    if (op->change.action != ACTION_END &&
        !steps_fail(&op->steps, post_lookup_check_visible(&op->post, NULL)) && op->check != NULL)
        steps_fail(&op->steps, op->check(op->service, &op->change,
                                         visible_post_subject(&op->post.visible), &refusal));
}

static void commit(void *context)
{
    struct operation *op = context;
    entries_commit(op->service->store, &op->change, &op->commit, AWAIT(&op->steps));
}

static void finish(void *context)
{
    struct operation *op = context;
    const struct entry_change *change = &op->change;
    struct error refusal;
    crash_point("entry.committed");
    if (op->commit.outcome == WRITE_ERASED && change->action == ACTION_END) {
        steps_finish(&op->steps); /* the erasure takes it back */
        return;
    }
    if (steps_fail(&op->steps, entries_refusal(change, op->commit.outcome, &refusal)))
        return;
    op->finish.work.entry = (struct outbox_entry){
        .kind = OUTBOX_ENTRY, .id = op->commit.outbox_id, .actor = change->owner};
    if (op->commit.outbox_id != 0)
        finish_write(op->service, &op->finish, AWAIT(&op->steps));
    if (change->entry.collection >= COLLECTION_BOOKMARKS)
        announce_change(op->service, change->owner.number,
                        (struct reader_change){.key = READER_RELOAD}, AWAIT(&op->steps));
}

static void check_visible(void *context)
{
    struct operation *op = context;
    steps_fail(&op->steps, post_lookup_check_visible(&op->post, NULL));
}

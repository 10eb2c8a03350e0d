#include "notifications/change_inbox.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "notifications/filter_groups.h"
#include "service/read/read_posts.h"
#include "service/write/announce.h"

static step_fn load_post, name_thread, commit, announce, check_visible;
static step_fn *const steps[] = {commit, announce, NULL};
static step_fn *const steps_on_post[] = {load_post, name_thread,   commit,
                                         announce,  check_visible, NULL};

struct operation {
    struct steps steps;
    struct service *service;
    struct user user;
    struct inbox_change change;
    struct buf threads;
    struct post_name name;
    struct post_lookup post;
    struct inbox_commit commit;
    json_t **choices;
    done_fn *done;
    void *context;
};

static void load_post(void *context)
{
    struct operation *op = context;
    find_post(op->service, &(struct actor){.user = op->user}, &op->name, &op->post,
              AWAIT(&op->steps));
}

/* A thread can be unmuted even once the user cannot see it, though they still get 404. */
static void name_thread(void *context)
{
    struct operation *op = context;
    const struct visible_post *visible = &op->post.visible;
    op->change.number =
        thread_of(visible->post != NULL ? visible_post_subject(visible) : op->post.stored);
    buf_printf(&op->threads, "{%" PRId64 "}", op->change.number);
    op->change.text = op->threads.data;
    if (op->change.action == INBOX_MUTE)
        check_visible(op);
}

static void commit(void *context)
{
    struct operation *op = context;
    inbox_commit(op->service->store, op->user.number, op->change, &op->commit, AWAIT(&op->steps));
}

static const struct error *refusal_of(const struct operation *op, struct error *error)
{
    if (op->commit.outcome == WRITE_NEEDLESS)
        return no_such_notification();
    if (op->commit.outcome != WRITE_OVER_LIMIT)
        return outcome_refusal(op->commit.outcome, &op->user, error);
    return op->change.action == INBOX_MUTE
               ? error_format(error, STATUS_LIMIT, "a user may mute %d threads", MUTED_THREADS_MAX)
               : error_format(error, STATUS_LIMIT, "a user may have settings for %d types",
                              CHOICES_MAX);
}

static void announce(void *context)
{
    struct operation *op = context;
    if (op->commit.outcome == WRITE_ERASED && op->change.action == INBOX_UNMUTE)
        steps_finish(&op->steps); /* the erasure takes it back */
    else if (!steps_fail(&op->steps, refusal_of(op, &(struct error){0})))
        announce_change(op->service, op->user.number,
                        (struct reader_change){READER_INBOX, op->commit.version},
                        AWAIT(&op->steps));
}

static void check_visible(void *context)
{
    struct operation *op = context;
    steps_fail(&op->steps, post_lookup_check_visible(&op->post, NULL));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    if (op->choices != NULL)
        *op->choices = json_incref(op->commit.choices);
    op->done(op->context, error);
    json_decref(op->commit.choices);
    post_lookup_fini(&op->post);
    buf_fini(&op->threads);
    free(op);
}

static struct operation *operation_new(struct service *service, const struct user *user,
                                       done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    op->service = service;
    op->user = *user;
    op->done = done;
    op->context = context;
    return op;
}

void change_inbox(struct service *service, const struct user *user, struct inbox_change change,
                  json_t **choices, done_fn *done, void *context)
{
    struct operation *op = operation_new(service, user, done, context);
    op->change = change;
    op->choices = choices;
    steps_run(&op->steps, steps, end, op);
}

void mute_thread(struct service *service, const struct user *user, const struct post_name *post,
                 bool wanted, done_fn *done, void *context)
{
    struct operation *op = operation_new(service, user, done, context);
    op->change.action = wanted ? INBOX_MUTE : INBOX_UNMUTE;
    op->name = *post;
    steps_run(&op->steps, steps_on_post, end, op);
}

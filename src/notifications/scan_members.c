/*
 * Members are read in chunks. That would take too long for a post with a million likes, so there
 * the recipient's own lists are looked up among the likes instead: either all who can show, or all
 * who cannot, to be taken off the post's count.
 */
#include "notifications/scan_members.h"

#include <stdlib.h>

#include "base/mem.h"
#include "notifications/store_groups.h"

enum {
    FIRST_CHUNK = 200, /* from each server */
    LATER_CHUNK = 2000,
};

static step_fn read_chunk, take_chunk, probe_likers, take_probed;
static step_fn *const steps[] = {read_chunk, take_chunk, probe_likers, take_probed, NULL};

struct operation {
    struct steps steps;
    struct service *service;
    const struct recipient *recipient;
    const struct group *group;
    enum senders senders;
    struct member_scan *scan;
    struct member next;
    size_t chunks;
    bool is_counting;
    struct member_rows rows;
    struct numbers probed;
    done_fn *done;
    void *context;
};

static void read_chunk(void *context)
{
    struct operation *op = context;
    if (!steps_fail(&op->steps, requester_check(op->recipient->requester)))
        members_list(op->service->store, op->recipient->viewer.user, op->group, op->next,
                     op->chunks++ == 0 ? FIRST_CHUNK : LATER_CHUNK, &op->rows, AWAIT(&op->steps));
}

static bool is_shown(const struct operation *op, const struct member *member)
{
    const struct viewer *viewer = &op->recipient->viewer;
    struct access access = {
        .is_self = member->user == viewer->user,
        .relation = follow_set_relation(viewer->follows, member->user),
        .account_status = {view_user_state(op->service->process->view, member->user),
                           member->is_private},
    };
    bool shown = member_is_shown(op->group->type, op->senders, member, &access);
    op->scan->is_passing |=
        !shown && (access.account_status.state != USER_ACTIVE || member->is_private);
    return shown;
}

static void take_rows(struct operation *op)
{
    struct member_scan *scan = op->scan;
    size_t count = member_rows_sort(&op->rows);
    const struct member *members = (void *)op->rows.members.data;
    for (size_t i = 0; i < count; i++) {
        if (members_latest_first(&members[i], &op->next) < 0 || !is_shown(op, &members[i]))
            continue;
        scan->count += op->is_counting;
        if (scan->found < scan->wanted)
            scan->members[scan->found++] = members[i];
    }
}

static bool wants_more(const struct operation *op)
{
    return op->is_counting || op->scan->found < op->scan->wanted;
}

static void take_chunk(void *context)
{
    struct operation *op = context;
    take_rows(op);
    op->next = (struct member){op->rows.floor.since, .user = op->rows.floor.user - 1};
    if (op->rows.floor.since == 0 || !wants_more(op))
        steps_finish(&op->steps);
    else if (op->group->type != NOTIFY_LIKE || (!op->is_counting && op->senders == FROM_EVERYONE))
        steps_jump(&op->steps, read_chunk);
}

static void add_all(struct numbers *to, const struct numbers *from)
{
    for (size_t i = 0; i < from->count; i++)
        numbers_add(to, from->items[i]);
}

static void probe_likers(void *context)
{
    struct operation *op = context;
    const struct follow_set *follows = op->recipient->viewer.follows;
    if (op->senders == FROM_FOLLOWING) {
        add_all(&op->probed, &follows->authors);
    } else {
        numbers_add(&op->probed, op->recipient->viewer.user);
        add_all(&op->probed, &follows->muted);
        add_all(&op->probed, &follows->blocked);
        numbers_sort(&op->probed);
    }
    likers_probe(op->service->store, op->recipient->requester, op->group->subject, &op->probed,
                 &op->rows, AWAIT(&op->steps));
}

static void take_probed(void *context)
{
    struct operation *op = context;
    if (op->senders == FROM_FOLLOWING) {
        take_rows(op);
        return;
    }
    const struct member *hidden = (void *)op->rows.members.data;
    op->scan->count = op->rows.total;
    for (size_t i = 0; i < op->rows.members.size / sizeof *hidden; i++)
        op->scan->count -= !hidden[i].is_private;
    op->is_counting = false;
    if (wants_more(op))
        steps_jump(&op->steps, read_chunk);
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    buf_fini(&op->rows.members);
    numbers_fini(&op->probed);
    free(op);
}

void scan_members(struct service *service, const struct recipient *recipient,
                  const struct group *group, struct member_scan *scan, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){
        .service = service,
        .recipient = recipient,
        .group = group,
        .senders = inbox_senders(recipient->inbox, group->type),
        .scan = scan,
        .next = scan->first,
        .is_counting = scan->counts,
        .done = done,
        .context = context,
    };
    scan->found = 0;
    scan->count = 0;
    steps_run(&op->steps, steps, end, op);
}

#include "notifications/list_members.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "notifications/render.h"
#include "notifications/scan_members.h"

static step_fn load_reader, find_group, scan, load_names, render;
static step_fn *const steps[] = {load_reader, find_group, scan, load_names, render, NULL};

struct operation {
    struct steps steps;
    struct service *service;
    struct member_request request;
    struct bell bell;
    struct member_scan scan;
    struct member members[PAGE_LIMIT_MAX + 1];
    struct buf *out;
    done_fn *done;
    void *context;
};

static void load_reader(void *context)
{
    struct operation *op = context;
    bell_load_reader(op->service, &op->bell, AWAIT(&op->steps));
    inbox_load(op->service->store, op->bell.user.number, &op->bell.stored, AWAIT(&op->steps));
}

static void find_group(void *context)
{
    struct operation *op = context;
    struct stored_inbox *stored = &op->bell.stored;
    inbox_add_choices(&stored->inbox, stored->choices, op->service->process->hash_key);
    bell_begin_walk(op->service, &op->bell, &stored->inbox);
    group_walk_visit(&op->bell.groups, op->request.id, AWAIT(&op->steps));
}

static void scan(void *context)
{
    struct operation *op = context;
    struct group_walk *walk = &op->bell.groups;
    if (group_walk_count(walk) == 0) {
        steps_fail(&op->steps, no_such_notification());
        return;
    }
    const struct group *group = &group_walk_found(walk)->group;
    op->scan = (struct member_scan){{op->request.position.since, .user = op->request.position.user},
                                    op->members,
                                    .wanted = op->request.limit + 1};
    if (type_is_single(group->type))
        op->members[op->scan.found++] = group->members[0];
    else
        scan_members(op->service, &walk->recipient, group, &op->scan, AWAIT(&op->steps));
}

static void load_names(void *context)
{
    struct operation *op = context;
    for (size_t i = 0; i < MIN(op->scan.found, op->request.limit); i++)
        if (op->members[i].user != 0)
            numbers_add(&op->bell.named.numbers, op->members[i].user);
    people_load(op->service, &op->bell.named, &op->bell.groups.recipient.viewer, &op->steps);
}

static void render(void *context)
{
    struct operation *op = context;
    size_t limit = op->request.limit;
    struct list_position next = {op->members[limit].since, op->members[limit].user};
    buf_add_string(op->out, "{");
    members_render(op->members, MIN(op->scan.found, limit), &op->bell.named, op->out);
    if (op->scan.found > limit)
        buf_printf(op->out, ",\"next\":\"%s\"", list_position_to_next(&next).text);
    else
        buf_add_string(op->out, ",\"next\":null");
    if (op->request.with_profiles)
        people_render_profiles(&op->bell.named, op->out);
    buf_add_string(op->out, "}");
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    bell_fini(&op->bell);
    op->done(op->context, error);
    free(op);
}

void list_members(struct service *service, const struct member_request *request, struct buf *out,
                  done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    op->service = service;
    op->request = *request;
    op->bell.user = request->user;
    op->bell.requester = request->requester;
    op->out = out;
    op->done = done;
    op->context = context;
    steps_run(&op->steps, steps, end, op);
}

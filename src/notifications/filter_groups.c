#include "notifications/filter_groups.h"

#include <stdlib.h>

#include "base/mem.h"

static step_fn load_facts, decide;
static step_fn *const steps[] = {load_facts, decide, NULL};

struct operation {
    struct steps steps;
    struct service *service;
    const struct recipient *recipient;
    struct group *groups;
    size_t count;
    struct visible_post *posts;
    int64_t post_ids[PAGE_LIMIT_MAX];
    struct visibility_filter filter;
    struct people people;
    done_fn *done;
    void *context;
};

static void load_facts(void *context)
{
    struct operation *op = context;
    size_t post_count = 0;
    for (const struct group *group = op->groups; group < op->groups + op->count; group++) {
        if (type_has_post(group->type))
            op->post_ids[post_count++] = group->subject;
        for (size_t i = 0; i < group->member_count; i++)
            if (group->members[i].user != 0)
                numbers_add(&op->people.numbers, group->members[i].user);
    }
    op->filter.viewer = op->recipient->viewer;
    op->filter.hydration.eager = true;
    if (post_count > 0)
        filter_visible(op->service, &op->filter, op->post_ids, post_count, AWAIT(&op->steps));
    people_load(op->service, &op->people, &op->recipient->viewer, &op->steps);
}

/* A quote counts as part of the thread that it quotes. */
static bool is_muted(const struct inbox *inbox, const struct visible_post *visible)
{
    return numbers_contain(&inbox->muted_threads, thread_of(visible->post)) ||
           (visible->original != NULL &&
            numbers_contain(&inbox->muted_threads, thread_of(visible->original)));
}

static bool is_shown(const struct operation *op, int64_t type, enum senders senders,
                     const struct member *member)
{
    struct access access = {.is_self = member->user == op->recipient->viewer.user};
    if (member->user != 0) {
        access.account_status = people_account(&op->people, member->user)->status;
        people_relation(&op->people, member->user, &access.relation);
    }
    return member_is_shown(type, senders, member, &access);
}

static void decide(void *context)
{
    struct operation *op = context;
    const struct inbox *inbox = op->recipient->inbox;
    for (size_t n = 0, post_index = 0; n < op->count; n++) {
        struct group *group = &op->groups[n];
        struct visible_post visible = {0};
        enum senders senders = inbox_senders(inbox, group->type);
        if (type_has_post(group->type) &&
            (!filter_take_visible(&op->filter, post_index++, &visible) ||
             is_muted(inbox, &visible)))
            senders = FROM_NOBODY;

        size_t kept = 0;
        for (size_t i = 0; i < group->member_count; i++)
            if (is_shown(op, group->type, senders, &group->members[i]))
                group->members[kept++] = group->members[i];
        group->member_count = kept;
        group->has_more_members &= senders != FROM_NOBODY;
        if (op->posts != NULL)
            op->posts[n] = visible;
        else
            visible_post_fini(&visible);
    }
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    filter_fini(&op->filter);
    people_fini(&op->people);
    op->done(op->context, error);
    free(op);
}

void filter_groups(struct service *service, const struct recipient *recipient, struct group *groups,
                   size_t count, struct visible_post *posts, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    op->service = service;
    op->recipient = recipient;
    op->groups = groups;
    op->count = count;
    op->posts = posts;
    op->done = done;
    op->context = context;
    steps_run(&op->steps, steps, end, op);
}

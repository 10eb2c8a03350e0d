#include "notifications/walk_groups.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "notifications/scan_members.h"

static step_fn list_groups, load_group, load_members, keep_members, filter, search, keep_shown;
static step_fn *const advancing[] = {list_groups, load_members, keep_members, filter,
                                     search,      keep_shown,   NULL};
static step_fn *const visiting[] = {load_group, load_members, keep_members, filter,
                                    search,     keep_shown,   NULL};
static step_fn *const replaying[] = {filter, search, keep_shown, NULL};

struct round {
    struct steps steps;
    struct group_walk *walk;
    int64_t id;
    struct listed_groups listed;
    struct group *groups; /* in `listed` */
    size_t count;
    struct member_rows *rows;
    struct visible_post *posts;
    struct member_scan *scans;
    done_fn *done;
    void *context;
};

static void list_groups(void *context)
{
    struct round *op = context;
    struct group_walk *walk = op->walk;
    if (!steps_fail(&op->steps, requester_check(walk->recipient.requester)))
        groups_list(walk->service->store, &walk->query, &op->listed, AWAIT(&op->steps));
}

static void load_group(void *context)
{
    struct round *op = context;
    groups_load(op->walk->service->store, &op->walk->query, op->id, &op->listed, AWAIT(&op->steps));
}

static bool needs_members(const struct group_walk *walk, const struct group *group)
{
    return !type_is_single(group->type) &&
           inbox_senders(walk->recipient.inbox, group->type) != FROM_NOBODY;
}

static void load_members(void *context)
{
    struct round *op = context;
    struct group_walk *walk = op->walk;
    struct group_query *query = &walk->query;
    size_t listed = op->listed.groups.size / sizeof *op->groups;
    query->window.before = listed == query->limit ? op->listed.lowest : 0;
    op->groups = (void *)op->listed.groups.data;
    for (size_t i = 0; i < listed; i++)
        if (numbers_insert(&walk->known, op->groups[i].id))
            op->groups[op->count++] = op->groups[i];

    op->rows = mem_new_array(op->count + 1, sizeof *op->rows);
    for (size_t i = 0; i < op->count; i++)
        if (needs_members(walk, &op->groups[i]))
            members_list(walk->service->store, query->recipient, &op->groups[i], MEMBERS_START,
                         MEMBERS_HELD + 1, &op->rows[i], AWAIT(&op->steps));
}

static void keep_members(void *context)
{
    struct round *op = context;
    for (size_t i = 0; i < op->count; i++) {
        struct group *group = &op->groups[i];
        size_t count = member_rows_sort(&op->rows[i]);
        if (count > 0) {
            group->member_count = MIN(count, MEMBERS_HELD);
            group->has_more_members = count > MEMBERS_HELD;
            memcpy(group->members, op->rows[i].members.data,
                   group->member_count * sizeof *group->members);
        }
        buf_add(&op->walk->loaded, group, sizeof *group);
    }
}

static void filter(void *context)
{
    struct round *op = context;
    struct group_walk *walk = op->walk;
    if (walk->keeps_posts)
        op->posts = mem_new_array(op->count + 1, sizeof *op->posts);
    filter_groups(walk->service, &walk->recipient, op->groups, op->count, op->posts,
                  AWAIT(&op->steps));
}

/* Where none of the latest members shows, an earlier one may. */
static void search(void *context)
{
    struct round *op = context;
    for (size_t i = 0; i < op->count; i++) {
        struct group *group = &op->groups[i];
        if (group->member_count > 0 || !group->has_more_members)
            continue;
        if (op->scans == NULL)
            op->scans = mem_new_array(op->count, sizeof *op->scans);
        op->scans[i] = (struct member_scan){MEMBERS_START, group->members, .wanted = 1};
        scan_members(op->walk->service, &op->walk->recipient, group, &op->scans[i],
                     AWAIT(&op->steps));
    }
}

/* So that a replay need not search again. */
static void note_search(struct round *op, size_t index)
{
    struct buf *all = &op->walk->loaded;
    struct group *loaded = (struct group *)(void *)(all->data + all->size) - op->count + index;
    op->walk->is_for_follows = true;
    loaded->has_more_members = op->scans[index].found > 0;
    if (op->scans[index].found > 0)
        loaded->members[MEMBERS_HELD - 1] = op->groups[index].members[0];
}

static void keep_shown(void *context)
{
    struct round *op = context;
    for (size_t i = 0; i < op->count; i++) {
        struct group *group = &op->groups[i];
        if (op->scans != NULL && op->scans[i].wanted > 0) {
            group->member_count = op->scans[i].found;
            if (op->rows != NULL && !op->scans[i].is_passing)
                note_search(op, i);
        }
        const struct notice *notice = group_current_notice(group);
        if (notice == NULL || notice->position <= op->walk->query.kept.after)
            continue;
        struct notification shown = {*group, .notice = *notice};
        if (op->posts != NULL) {
            shown.post = op->posts[i];
            op->posts[i] = (struct visible_post){0};
        }
        buf_add(&op->walk->found, &shown, sizeof shown);
    }
}

static void end(void *context, const struct error *error)
{
    struct round *op = context;
    for (size_t i = 0; op->rows != NULL && i < op->count; i++)
        buf_fini(&op->rows[i].members);
    for (size_t i = 0; op->posts != NULL && i < op->count; i++)
        visible_post_fini(&op->posts[i]);
    free(op->rows);
    free(op->posts);
    free(op->scans);
    buf_fini(&op->listed.groups);
    op->done(op->context, error);
    free(op);
}

static struct round *round_new(struct group_walk *walk, done_fn *done, void *context)
{
    struct round *op = mem_new(sizeof *op);
    *op = (struct round){.walk = walk, .done = done, .context = context};
    return op;
}

void group_walk_advance(struct group_walk *walk, done_fn *done, void *context)
{
    struct round *op = round_new(walk, done, context);
    steps_run(&op->steps, advancing, end, op);
}

void group_walk_visit(struct group_walk *walk, int64_t id, done_fn *done, void *context)
{
    struct round *op = round_new(walk, done, context);
    op->id = id;
    steps_run(&op->steps, visiting, end, op);
}

void group_walk_replay(struct group_walk *walk, const struct group *groups, size_t count,
                       done_fn *done, void *context)
{
    struct round *op = round_new(walk, done, context);
    buf_add(&op->listed.groups, groups, count * sizeof *groups);
    op->groups = (void *)op->listed.groups.data;
    op->count = count;
    steps_run(&op->steps, replaying, end, op);
}

void group_walk_fini(struct group_walk *walk)
{
    for (size_t i = 0; i < group_walk_count(walk); i++)
        visible_post_fini(&group_walk_found(walk)[i].post);
    buf_fini(&walk->found);
    buf_fini(&walk->loaded);
    numbers_fini(&walk->known);
}

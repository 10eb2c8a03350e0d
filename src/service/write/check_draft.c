#include "service/write/check_draft.h"

#include <stdlib.h>

#include "base/mem.h"
#include "store/data/entries.h"
#include "store/data/posts.h"

static step_fn find_keys, load_links, check_links, check_rest;
static step_fn *const steps[] = {find_keys, load_links, check_links, check_rest, NULL};

struct operation {
    struct steps steps;
    struct service *service;
    const struct user *author;
    struct draft *draft;
    struct draft_check *check;
    struct traits traits;
    int64_t link_ids[2];
    struct visibility_filter links;
    int64_t policy_ids[2]; /* the parent, and the thread's first post */
    struct visibility_filter policies;
    struct profile reposted_author;
    int64_t group_number;
    struct profile group;
    bool is_member;
    done_fn *done;
    void *context;
};

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    filter_fini(&op->links);
    filter_fini(&op->policies);
    op->done(op->context, error);
    free(op);
}

void check_draft(struct service *service, const struct user *author, struct draft *draft,
                 struct draft_check *check, done_fn *done, void *context)
{
    if (!post_name_is_given(&draft->reply_to) && !post_name_is_given(&draft->repost_of) &&
        draft->content.traits == NULL) {
        done(context, NULL);
        return;
    }
    struct operation *op = mem_new(sizeof *op);
    op->service = service;
    op->author = author;
    op->draft = draft;
    op->check = check;
    op->done = done;
    op->context = context;
    traits_decode(&op->traits, draft->content.traits);
    op->group_number = op->traits.group;
    steps_run(&op->steps, steps, end, op);
}

static void find_key(struct operation *op, const struct post_name *name, int64_t *id)
{
    if (post_name_has_key(name))
        posts_find_key(op->service->store, name->author.number, name->key, id, AWAIT(&op->steps));
}

static void find_keys(void *context)
{
    struct operation *op = context;
    find_key(op, &op->draft->reply_to, &op->draft->content.reply_to);
    find_key(op, &op->draft->repost_of, &op->draft->content.repost_of);
}

static void load_links(void *context)
{
    struct operation *op = context;
    const struct content *content = &op->draft->content;
    size_t count = 0;
    if (content->reply_to != 0)
        op->link_ids[count++] = content->reply_to;
    if (content->repost_of != 0)
        op->link_ids[count++] = content->repost_of;
    op->links.viewer.user = op->policies.viewer.user = op->author->number;
    op->links.asks_if_public = content->repost_of != 0;
    if (count > 0)
        filter_visible(op->service, &op->links, op->link_ids, count, AWAIT(&op->steps));
}

/* Replaces `id` with that of the post that it stands for, which it holds. NULL if there is none. */
static struct rendered_post *take_link(struct operation *op, size_t index, int64_t *id)
{
    struct visible_post named;
    if (*id == 0 || !filter_take_visible(&op->links, index, &named))
        return NULL;
    struct rendered_post *subject = cached_hold(visible_post_subject(&named));
    visible_post_fini(&named);
    *id = subject->id;
    return subject;
}

/* A policy can be edited, so each reply reads that of its thread's first post anew. */
static void load_policies(struct operation *op, const struct rendered_post *parent)
{
    const struct thread *thread = &op->check->links.thread;
    size_t count = 0;
    if (parent->links->traits.reply_policy != REPLIES_FROM_EVERYONE)
        op->policy_ids[count++] = parent->id;
    if (thread->root != parent->id && thread->root != 0)
        op->policy_ids[count++] = thread->root;
    if (count > 0)
        filter_visible(op->service, &op->policies, op->policy_ids, count, AWAIT(&op->steps));
}

static bool find_parent(struct operation *op)
{
    struct error *refusal = &op->check->refusal;
    if (!post_name_is_given(&op->draft->reply_to))
        return true;
    struct rendered_post *parent = take_link(op, 0, &op->draft->content.reply_to);
    if (parent == NULL)
        return error_set(refusal, STATUS_NOT_FOUND, "reply_to: no such post");
    op->check->links.thread = thread_under(parent->id, parent->author, parent->links);
    op->group_number = parent->links->traits.group;
    load_policies(op, parent);
    cached_release(parent);
    return op->traits.group == 0 || op->traits.group == op->group_number ||
           error_set(refusal, STATUS_INVALID, "group: a reply is in the group of its parent");
}

static bool refuse_repost(struct error *refusal)
{
    return error_set(refusal, STATUS_PRIVATE,
                     "repost_of names a post that is not public, which cannot be reposted");
}

static bool find_original(struct operation *op, size_t index)
{
    struct draft_check *check = op->check;
    int64_t *id = &op->draft->content.repost_of;
    if (!post_name_is_given(&op->draft->repost_of))
        return true;
    bool is_public = *id != 0 && filter_stored_post(&op->links, index) != NULL &&
                     filter_is_public(&op->links, index);
    if ((check->original = take_link(op, index, id)) == NULL)
        return error_set(&check->refusal, STATUS_NOT_FOUND, "repost_of: no such post");
    check->links.original_author = check->original->author;
    check->links.original_thread = check->original->links->thread;
    return is_public || refuse_repost(&check->refusal);
}

/* What decides on a write is read from PostgreSQL, and not from a cache that may lag. */
static void check_links(void *context)
{
    struct operation *op = context;
    struct store *store = op->service->store;
    if (!find_parent(op) || !find_original(op, op->draft->content.reply_to != 0)) {
        steps_finish(&op->steps);
        return;
    }
    if (op->check->original != NULL)
        users_load_profile(store, op->check->original->author, &op->reposted_author,
                           AWAIT(&op->steps));
    if (op->group_number == 0)
        return;
    users_load_profile(store, op->group_number, &op->group, AWAIT(&op->steps));
    entries_check(store, op->author->number, COLLECTION_GROUPS, op->group_number, &op->is_member,
                  AWAIT(&op->steps));
}

static bool check_group(struct operation *op, struct error *refusal)
{
    if (op->group_number == 0)
        return true;
    if (!profile_stands(&op->group))
        return error_set(refusal, STATUS_NOT_FOUND, "group: no such group");
    if (!op->is_member)
        return error_set(refusal, STATUS_FORBIDDEN, "only its members can post in this group");
    return op->traits.group != 0 || traits_set_group(&op->draft->content.traits, op->group.name,
                                                     op->service->process->hash_key, refusal);
}

static bool check_policies(const struct operation *op, struct error *refusal)
{
    for (size_t i = 0; i < op->policies.count; i++)
        if (filter_stored_post(&op->policies, i) != NULL && !filter_may_reply(&op->policies, i))
            return error_set(refusal, STATUS_REPLIES_CLOSED, "this user may not reply here");
    return true;
}

static bool check_time(int64_t time_ms, int64_t now_ms, const char *field, struct error *refusal)
{
    return time_ms == 0 || time_ms > now_ms ||
           error_set(refusal, STATUS_INVALID, "%s is in the past", field);
}

static void check_rest(void *context)
{
    struct operation *op = context;
    struct error *refusal = &op->check->refusal;
    int64_t now_ms = process_time_ms(op->service->process);
    if (op->reposted_author.account_status.is_private)
        refuse_repost(refusal);
    else if (check_group(op, refusal) && check_policies(op, refusal) &&
             check_time(op->traits.expires_ms, now_ms, "expires_at", refusal))
        check_time(op->traits.closes_ms, now_ms, "poll: closes_at", refusal);
}

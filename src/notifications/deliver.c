/*
 * However many causes a group has, it gets one write. A notice is written whether or not its
 * members show, since that is decided when reading. Only a push cannot be taken back, so where some
 * part listens for new notifications, the news goes through the reader's filter first.
 *
 * A failure stops nothing else, so a server that is down delays only its own users' notifications.
 */
#include "notifications/deliver.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/crash_point.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "feed/act.h"
#include "notifications/filter_groups.h"
#include "notifications/store_inbox.h"
#include "notifications/store_queue.h"
#include "store/schema/schema.h"

enum {
    CALLS_AT_ONCE = 1024
};

/* Who would show of one piece of news. --------------------------------------------------------- */

static step_fn load_inbox, choose_among_many, filter;
static step_fn *const filtered_steps[] = {load_inbox, choose_among_many, filter, NULL};

struct shown {
    struct group group;
    bool has_failed;
};

struct filtered {
    struct steps steps;
    struct service *service;
    const struct news *news;
    struct stored_inbox stored;
    struct follow_lists lists;
    struct follow_set *follows;
    struct recipient recipient;
    struct shown *shown;
    struct steps *delivery;
};

static bool is_of_many(const struct news *news)
{
    return news->cause_count > MEMBERS_HELD;
}

static void load_inbox(void *context)
{
    struct filtered *op = context;
    struct store *store = op->service->store;
    inbox_load(store, op->news->recipient, &op->stored, AWAIT(&op->steps));
    if (is_of_many(op->news))
        users_load_follow_lists(store, op->news->recipient, true, &op->lists, AWAIT(&op->steps));
}

/* The latest few may all be strangers, while the recipient wants to hear only of friends. */
static void choose_among_many(void *context)
{
    struct filtered *op = context;
    const struct news *news = op->news;
    struct group *shown = &op->shown->group;
    inbox_add_choices(&op->stored.inbox, op->stored.choices, op->service->process->hash_key);
    *shown = news->group;
    if (!is_of_many(news))
        return;
    op->follows = follow_set_new(news->recipient, &op->lists);
    shown->member_count = 0;
    for (size_t i = 0; i < news->cause_count && shown->member_count < MEMBERS_HELD; i++) {
        struct member member = {news->causes[i].since, .user = news->causes[i].actor};
        struct access access = {.relation = follow_set_relation(op->follows, member.user)};
        if (member.since != 0 &&
            member_is_shown(shown->type, inbox_senders(&op->stored.inbox, shown->type), &member,
                            &access))
            shown->members[shown->member_count++] = member;
    }
}

/* A post that was held may have been released since the last tick. */
static void forget_if_hidden(struct cache *posts, const struct group *group)
{
    bool is_of_post = group->type >= NOTIFY_REPLY && group->type <= NOTIFY_MENTION;
    struct rendered_post *post = is_of_post ? cache_find(posts, group->subject) : NULL;
    if (post != NULL && post->hidden)
        cache_invalidate(posts, group->subject);
    cached_release(post);
}

static void filter(void *context)
{
    struct filtered *op = context;
    forget_if_hidden(op->service->process->posts, &op->shown->group);
    int64_t user = op->news->recipient;
    op->recipient =
        (struct recipient){recipient_viewer(user, op->follows), .inbox = &op->stored.inbox};
    if (view_user_state(op->service->process->view, user) == USER_ACTIVE)
        filter_groups(op->service, &op->recipient, &op->shown->group, 1, NULL, AWAIT(&op->steps));
    else
        op->shown->group.member_count = 0;
}

static void end_filtered(void *context, const struct error *error)
{
    struct filtered *op = context;
    op->shown->has_failed = error != NULL;
    steps_resume(op->delivery, error);
    stored_inbox_fini(&op->stored);
    follow_lists_fini(&op->lists);
    cached_release(op->follows);
    free(op);
}

static void filter_news(struct service *service, const struct news *news, struct shown *shown,
                        struct steps *steps)
{
    struct filtered *op = mem_new(sizeof *op);
    *op = (struct filtered){
        .service = service, .news = news, .shown = shown, .delivery = steps_wait(steps)};
    steps_run(&op->steps, filtered_steps, end_filtered, op);
}

/* All of them. --------------------------------------------------------------------------------- */

static step_fn list_posts, load_authors, gather, filter_some, deliver_some;
static step_fn *const steps[] = {list_posts, load_authors, gather, filter_some, deliver_some, NULL};

struct operation {
    struct steps steps;
    struct service *service;
    struct cause *causes;
    size_t count;
    struct numbers posts;
    int64_t *authors;
    size_t loaded;
    struct news *news;
    size_t news_count;
    struct shown *shown; /* for each, if some part listens */
    size_t delivered;
    struct error failure;
    done_fn *done;
    void *context;
};

static void list_posts(void *context)
{
    struct operation *op = context;
    for (size_t i = 0; i < op->count; i++)
        if (op->causes[i].about != 0)
            numbers_add(&op->posts, op->causes[i].about);
    numbers_sort(&op->posts);
    op->authors = mem_new_array(op->posts.count + 1, sizeof *op->authors);
}

static void load_authors(void *context)
{
    struct operation *op = context;
    steps_tolerate(&op->steps, &op->failure);
    for (size_t end = MIN(op->loaded + CALLS_AT_ONCE, op->posts.count); op->loaded < end;
         op->loaded++)
        causes_load_author(op->service->store, op->posts.items[op->loaded],
                           &op->authors[op->loaded], AWAIT(&op->steps));
    if (op->loaded < op->posts.count)
        steps_jump(&op->steps, load_authors);
}

/* A mention may turn out to be a reply, so it waits until all authors could be loaded. */
static void gather(void *context)
{
    struct operation *op = context;
    for (struct cause *cause = op->causes; cause < op->causes + op->count; cause++)
        if (cause->about != 0)
            cause->recipient = op->authors[numbers_rank(&op->posts, cause->about)];
        else if (cause->type == NOTIFY_MENTION && op->failure.status != STATUS_OK)
            cause->recipient = 0;
    op->news = causes_gather(op->causes, op->count, &op->news_count);
    if (schema_heard_acts(op->service->process->settings) & act_bit(ACT_NOTIFICATION_CREATED))
        op->shown = mem_new_array(op->news_count + 1, sizeof *op->shown);
    metrics_add(METRIC_NOTIFICATIONS, op->news_count);
    crash_point("notifications.gathered");
}

static size_t end_of_some(const struct operation *op)
{
    return MIN(op->delivered + CALLS_AT_ONCE, op->news_count);
}

static void filter_some(void *context)
{
    struct operation *op = context;
    steps_tolerate(&op->steps, &op->failure);
    for (size_t i = op->delivered; op->shown != NULL && i < end_of_some(op); i++)
        if (op->news[i].group.member_count > 0)
            filter_news(op->service, &op->news[i], &op->shown[i], &op->steps);
}

/* Calls keep their order in a batch, and so a user's notices get that of their causes. */
static void deliver_some(void *context)
{
    struct operation *op = context;
    steps_tolerate(&op->steps, &op->failure);
    for (size_t end = end_of_some(op); op->delivered < end; op->delivered++) {
        const struct shown *shown = op->shown != NULL ? &op->shown[op->delivered] : NULL;
        if (shown == NULL || !shown->has_failed)
            news_deliver(op->service->store, &op->news[op->delivered],
                         shown != NULL ? &shown->group : NULL, AWAIT(&op->steps));
    }
    if (op->delivered < op->news_count)
        steps_jump(&op->steps, filter_some);
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    error_keep_first(&op->failure, error);
    op->done(op->context, error_if_any(&op->failure));
    numbers_fini(&op->posts);
    free(op->authors);
    free(op->news);
    free(op->shown);
    free(op);
}

void deliver_causes(struct service *service, struct cause *causes, size_t count, done_fn *done,
                    void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){
        .service = service, .causes = causes, .count = count, .done = done, .context = context};
    steps_run(&op->steps, steps, end, op);
}

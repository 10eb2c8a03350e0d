/*
 * One walk gives both the badge and the page, so they cannot differ. It first goes through the
 * unseen notices, and then on as far as the page needs.
 *
 * The process keeps the unseen groups as they were loaded, and a warm badge puts those through the
 * filter again. So only a change of notices or members outdates them, which the change log reports.
 * That report comes with a delivery, so no cached group is trusted while delivery lags.
 * The user's own changes are also in their journal, and so show at once on any process.
 */
#include "notifications/read_bell.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "feed/id.h"
#include "notifications/scan_members.h"
#include "service/read/complete_posts.h"
#include "service/read/read_feed.h"

enum {
    ROUNDS_MAX = 64, /* for the badge, and again for the page */
    CACHED_GROUPS_MAX = 400,
};

struct cached_badge {
    struct cached cached;
    struct inbox inbox;
    int64_t expired; /* it lacks notices up to here, which matters if the clock is set back */
    int64_t follows; /* the key of the follow set that it holds for, or 0 for any */
    bool has_all_unseen;
    size_t count;
    struct group groups[]; /* the inbox's numbers follow them */
};

static step_fn load_reader, find_cached, replay, load_inbox, begin_walk, walk_unseen, keep_badge,
    begin_page, walk_page, choose_page, count_members, load_names, complete;
static step_fn *const steps[] = {
    load_reader, find_cached, replay,                  /* the last, for a warm badge */
    load_inbox,  begin_walk,  walk_unseen, keep_badge, /* the last, for a cold one */
    begin_page,  walk_page,   choose_page, count_members, load_names, complete, NULL,
};

struct operation {
    struct steps steps;
    struct service *service;
    struct bell *bell;
    uint64_t invalidations;
    struct cached_badge *cached;
    size_t replayed;
    int rounds;
    struct buf types;
    struct member_scan *scans;
    done_fn *done;
    void *context;
};

static done_fn end;

void read_bell(struct service *service, struct bell *bell, done_fn *done, void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){.service = service, .bell = bell, .done = done, .context = context};
    steps_run(&op->steps, steps, end, op);
}

void bell_load_reader(struct service *service, struct bell *bell, done_fn *done, void *context)
{
    bell->reader.requester = bell->requester;
    read_feed(service, &(struct actor){.user = bell->user}, &bell->reader, done, context);
}

void bell_begin_walk(struct service *service, struct bell *bell, const struct inbox *inbox)
{
    int64_t keep_ms = service->process->settings->notifications.keep_ms;
    int64_t expired = id_at(process_time_ms(service->process) - keep_ms);
    int64_t user = bell->user.number;
    bell->groups = (struct group_walk){
        service,
        {recipient_viewer(user, bell->reader.follows), inbox, bell->requester},
        {user, .window = {MAX(inbox->seen, expired), .before = inbox->newest + 1},
         .kept = {expired, .before = inbox->newest + 1}, .limit = PAGE_LIMIT_MAX},
        .keeps_posts = bell->limit > 0,
    };
}

void bell_fini(struct bell *bell)
{
    for (size_t i = 0; i < bell->count; i++)
        app_row_fini(&bell->details[i].app);
    free(bell->details);
    people_fini(&bell->named);
    group_walk_fini(&bell->groups);
    stored_inbox_fini(&bell->stored);
    page_fini(&bell->reader);
    numbers_fini(&bell->types);
}

/* The badge. ----------------------------------------------------------------------------------- */

static int64_t cache_key(const struct operation *op)
{
    return key_of_part(CHANGE_INBOX, op->bell->user.number);
}

static void load_reader(void *context)
{
    struct operation *op = context;
    op->bell->reader.wants_own_state = true;
    bell_load_reader(op->service, op->bell, AWAIT(&op->steps));
}

static void find_cached(void *context)
{
    struct operation *op = context;
    struct bell *bell = op->bell;
    struct reader_entry own = {0};
    if (bell->limit == 0 && !bell->reader.partial &&
        own_state_find(&bell->reader.own, READER_INBOX, &own))
        op->cached = cache_find(op->service->process->posts, cache_key(op));
    if (op->cached != NULL)
        bell_begin_walk(op->service, bell, &op->cached->inbox);
    if (op->cached == NULL || op->cached->inbox.version < own.value ||
        op->cached->expired > bell->groups.query.kept.after ||
        (op->cached->count > 0 && view_read(op->service->process->view).listeners_lag) ||
        (op->cached->follows != 0 && op->cached->follows != bell->reader.follows->cached.key))
        steps_jump(&op->steps, load_inbox);
}

/* True once it is at its limit. */
static bool count_unseen(struct bell *bell)
{
    const struct group_walk *walk = &bell->groups;
    bell->unseen = 0;
    for (size_t i = 0; i < group_walk_count(walk) && bell->unseen < UNSEEN_MAX; i++)
        bell->unseen += group_walk_found(walk)[i].notice.position > walk->recipient.inbox->seen;
    return bell->unseen == UNSEEN_MAX;
}

static void replay(void *context)
{
    struct operation *op = context;
    size_t count = MIN(op->cached->count - op->replayed, PAGE_LIMIT_MAX);
    if (count_unseen(op->bell) || (count == 0 && op->cached->has_all_unseen)) {
        steps_finish(&op->steps);
    } else if (count > 0) {
        op->replayed += count;
        steps_jump(&op->steps, replay);
        group_walk_replay(&op->bell->groups, op->cached->groups + op->replayed - count, count,
                          AWAIT(&op->steps));
    }
}

static void load_inbox(void *context)
{
    struct operation *op = context;
    op->invalidations = cache_invalidations(op->service->process->posts);
    inbox_load(op->service->store, op->bell->user.number, &op->bell->stored, AWAIT(&op->steps));
}

static void begin_walk(void *context)
{
    struct operation *op = context;
    struct bell *bell = op->bell;
    struct inbox *inbox = &bell->stored.inbox;
    inbox_add_choices(inbox, bell->stored.choices, op->service->process->hash_key);
    struct reader_entry own;
    if (!own_state_find(&bell->reader.own, READER_INBOX, &own))
        own_state_learn(&bell->reader.own,
                        &(struct reader_entry){READER_INBOX, .value = inbox->version}, 1);
    group_walk_fini(&bell->groups);
    bell_begin_walk(op->service, bell, inbox);
    bell->partial = bell->reader.partial;
}

static void walk_unseen(void *context)
{
    struct operation *op = context;
    struct group_walk *walk = &op->bell->groups;
    if (count_unseen(op->bell) || window_is_empty(&walk->query.window))
        return;
    if (op->rounds++ == ROUNDS_MAX) {
        op->bell->partial = true;
        return;
    }
    steps_jump(&op->steps, walk_unseen);
    group_walk_advance(walk, AWAIT(&op->steps));
}

static struct cached_badge *cached_badge_new(const struct inbox *inbox, const struct buf *groups)
{
    size_t numbers =
        inbox->from_following.count + inbox->from_nobody.count + inbox->muted_threads.count;
    struct cached_badge *copy = cached_new(sizeof *copy + groups->size + numbers * sizeof(int64_t));
    copy->inbox = *inbox;
    copy->count = groups->size / sizeof *copy->groups;
    if (copy->count > 0)
        memcpy(copy->groups, groups->data, groups->size);
    int64_t *storage = (void *)(copy->groups + copy->count);
    struct numbers *lists[] = {&copy->inbox.from_following, &copy->inbox.from_nobody,
                               &copy->inbox.muted_threads};
    for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
        *lists[i] = numbers_copy_into(lists[i], &storage);
    return copy;
}

/* A page does this too, so that the badge which follows it is no older than it. */
static void keep_badge(void *context)
{
    struct operation *op = context;
    const struct group_walk *walk = &op->bell->groups;
    struct cache *cache = op->service->process->posts;
    if (walk->loaded.size > CACHED_GROUPS_MAX * sizeof(struct group)) {
        cache_invalidate(cache, cache_key(op));
    } else {
        struct cached_badge *copy = cached_badge_new(walk->recipient.inbox, &walk->loaded);
        copy->expired = walk->query.kept.after;
        copy->follows = walk->is_for_follows ? op->bell->reader.follows->cached.key : 0;
        copy->has_all_unseen = window_is_empty(&walk->query.window);
        cache_replace_unless_invalidated(cache, cache_key(op), copy, op->invalidations);
        cached_release(copy);
    }
    if (op->bell->limit == 0)
        steps_finish(&op->steps);
}

/* The page. ------------------------------------------------------------------------------------ */

/* The groups of the notices that the badge has gone through are all found already. */
static void begin_page(void *context)
{
    struct operation *op = context;
    struct bell *bell = op->bell;
    struct group_query *query = &bell->groups.query;
    int64_t reached =
        window_is_empty(&query->window) ? query->window.after + 1 : query->window.before;
    query->window =
        (struct window){MAX(bell->walk.window.after, query->kept.after),
                        .before = MIN(MIN(bell->walk.window.before, reached), query->kept.before)};
    query->limit = MIN(2 * bell->limit, PAGE_LIMIT_MAX);
    for (size_t i = 0; i < bell->types.count; i++)
        buf_printf(&op->types, "%s%" PRId64 "%s", i == 0 ? "{" : ",", bell->types.items[i],
                   i + 1 == bell->types.count ? "}" : "");
    query->types = op->types.data;
    walk_begin(&bell->walk, bell->stored.inbox.newest, false);
    op->rounds = 0;
}

/* Below what the walk has reached, a later group may still be missing. */
static bool is_on_page(const struct bell *bell, const struct notification *found)
{
    const struct window *left = &bell->groups.query.window;
    int64_t position = found->notice.position;
    return position > bell->walk.window.after && position < bell->walk.window.before &&
           (window_is_empty(left) || position >= left->before) &&
           (bell->types.count == 0 || numbers_contain(&bell->types, found->group.type));
}

static void walk_page(void *context)
{
    struct operation *op = context;
    struct group_walk *walk = &op->bell->groups;
    size_t count = 0;
    for (size_t i = 0; i < group_walk_count(walk); i++)
        count += is_on_page(op->bell, &group_walk_found(walk)[i]);
    if (count > op->bell->limit || window_is_empty(&walk->query.window) || op->rounds == ROUNDS_MAX)
        return;
    if (op->rounds++ > 0)
        walk->query.limit = PAGE_LIMIT_MAX;
    steps_jump(&op->steps, walk_page);
    group_walk_advance(walk, AWAIT(&op->steps));
}

static int latest_first(const void *left, const void *right)
{
    int64_t a = ((const struct notification *)left)->notice.position;
    int64_t b = ((const struct notification *)right)->notice.position;
    return (a < b) - (a > b);
}

static void choose_page(void *context)
{
    struct operation *op = context;
    struct bell *bell = op->bell;
    struct notification *found = bell->items = group_walk_found(&bell->groups);
    size_t count = 0;
    for (size_t i = 0; i < group_walk_count(&bell->groups); i++) {
        struct notification each = found[i];
        if (is_on_page(bell, &each)) {
            found[i] = found[count];
            found[count++] = each;
        }
    }
    if (count > 0)
        qsort(found, count, sizeof *found, latest_first);
    bell->count = MIN(count, bell->limit);
    bell->details = mem_new_array(bell->count + 1, sizeof *bell->details);

    const struct window *left = &bell->groups.query.window;
    bell->walk.window.before = count > bell->limit     ? found[bell->limit - 1].notice.position
                               : window_is_empty(left) ? 0
                                                       : left->before;
}

static void count_members(void *context)
{
    struct operation *op = context;
    struct bell *bell = op->bell;
    op->scans = mem_new_array(bell->count + 1, sizeof *op->scans);
    for (size_t i = 0; i < bell->count; i++) {
        struct group *group = &bell->items[i].group;
        op->scans[i] =
            (struct member_scan){MEMBERS_START, group->members, MEMBERS_NAMED, .counts = true};
        if (group->has_more_members)
            scan_members(op->service, &bell->groups.recipient, group, &op->scans[i],
                         AWAIT(&op->steps));
    }
}

/* A group whose members have all gone since it was found stays as it was found. */
static void load_names(void *context)
{
    struct operation *op = context;
    struct bell *bell = op->bell;
    for (size_t i = 0; i < bell->count; i++) {
        struct group *group = &bell->items[i].group;
        if (op->scans[i].found > 0)
            group->member_count = op->scans[i].found;
        bell->details[i].count = MAX(op->scans[i].count, (int64_t)group->member_count);
        group->member_count = MIN(group->member_count, MEMBERS_NAMED);
        for (size_t n = 0; n < group->member_count; n++)
            if (group->members[n].user != 0)
                numbers_add(&bell->named.numbers, group->members[n].user);
        if (group->type > NOTIFY_BUILT_IN)
            app_row_load(op->service->store, bell->user.number, group->members[0].since,
                         &bell->details[i].app, AWAIT(&op->steps));
    }
    people_load(op->service, &bell->named, &bell->groups.recipient.viewer, &op->steps);
}

static void complete(void *context)
{
    struct operation *op = context;
    struct bell *bell = op->bell;
    struct visible_posts *posts = &bell->reader.posts;
    for (size_t i = 0; i < bell->count; i++) {
        if (!type_has_post(bell->items[i].group.type))
            continue;
        bell->details[i].post_index = posts->count;
        posts->items[posts->count++] = bell->items[i].post;
        bell->items[i].post = (struct visible_post){0};
    }
    for (size_t i = 0; i < bell->named.numbers.count; i++)
        numbers_add(&posts->named, bell->named.numbers.items[i]);
    complete_posts(op->service, &bell->groups.recipient.viewer, &bell->reader.own, posts,
                   AWAIT(&op->steps));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    cached_release(op->cached);
    buf_fini(&op->types);
    free(op->scans);
    free(op);
}

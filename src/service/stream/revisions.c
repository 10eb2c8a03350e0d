#include "service/stream/revisions.h"

#include <stdlib.h>

#include "base/mem.h"
#include "store/data/bodies.h"

enum {
    REVISIONS_MAX = 1000, /* of each kind, for one stream */
    DEPENDENTS_MAX = 20000,
};

bool revisions_are_due(const struct revisions *revisions)
{
    return revisions->must_replay || revisions->must_refresh || revisions->lost_authors.count > 0 ||
           revisions->causes.count > 0 || revisions->posts.count > 0 || revisions->has_earlier;
}

void revisions_clear(struct revisions *revisions)
{
    revisions->must_refresh = revisions->has_earlier = false;
    numbers_fini(&revisions->lost_authors);
    numbers_fini(&revisions->restricted);
    numbers_fini(&revisions->causes);
    numbers_fini(&revisions->posts);
}

static void add_lost_author(struct revisions *revisions, int64_t author)
{
    revisions->must_refresh |= revisions->lost_authors.count >= REVISIONS_MAX;
    if (!revisions->must_refresh)
        numbers_add(&revisions->lost_authors, author);
}

static void add_post(struct revisions *revisions, int64_t author, int64_t post)
{
    revisions->must_refresh |= revisions->posts.count / 2 >= REVISIONS_MAX;
    size_t count = revisions->posts.count;
    if (revisions->must_refresh || (count > 0 && revisions->posts.items[count - 1] == post))
        return;
    numbers_add(&revisions->posts, author);
    numbers_add(&revisions->posts, post);
}

/* The posts of a topic or a group depend on their authors, so those are found as dependents. */
static void add_restricted(struct revisions *revisions, const struct feed *feed, int64_t user)
{
    if (feed->kind != FEED_QUOTES && !feed_draws_on(feed, user))
        return;
    add_lost_author(revisions, user);
    if (!revisions->must_refresh)
        numbers_insert(&revisions->restricted, user);
}

void revisions_notice(struct revisions *revisions, const struct change_summary *summary,
                      const struct reading *reading)
{
    const struct numbers *changes = &summary->changes;
    const struct feed *feed = &reading->feed;
    revisions->must_refresh |= summary->lacks_changes;
    for (size_t i = 0; i < summary->restricted.count; i++)
        add_restricted(revisions, feed, summary->restricted.items[i]);
    if (feed_draws_on_any(feed, &summary->changed_authors))
        for (size_t i = 0; i < changes->count; i += 2)
            if (feed_draws_on(feed, changes->items[i]))
                add_post(revisions, changes->items[i], changes->items[i + 1]);
}

/* A home feed without topics or groups has nothing by those whom its reader does not follow. */
static bool has_strangers(const struct feed *feed)
{
    return feed->kind != FEED_HOME || feed->sources.count > 0;
}

static void add_shunned(struct revisions *revisions, const struct feed *feed, int64_t user)
{
    numbers_add(&revisions->causes, user);
    if (has_strangers(feed))
        add_lost_author(revisions, user);
}

static void replay_change(struct revisions *revisions, struct change change,
                          const struct reading *reading)
{
    if (change.kind == CHANGE_BODY || change.kind == CHANGE_SOURCE_BODY) {
        if (feed_draws_on(&reading->feed, change.user))
            add_post(revisions, change.user, change.post);
        numbers_add(&revisions->causes, change.post);
    } else if (change.kind == CHANGE_RESTRICTED) {
        add_restricted(revisions, &reading->feed, change.user);
        numbers_add(&revisions->causes, change.user);
    } else {
        struct relation relation = follow_set_relation(reading->follows, change.post);
        if (change.kind == CHANGE_AUTHOR_LOST)
            add_lost_author(revisions, change.post);
        revisions->has_earlier = revisions->wants_earlier;
        if (relation.muting || relation.blocking)
            add_shunned(revisions, &reading->feed, change.post);
    }
}

void revisions_replay(struct revisions *revisions, const struct replay *replay,
                      const struct reading *reading)
{
    const int64_t *items = replay->changes.items;
    revisions->must_refresh |= replay->incomplete || replay->changes.count / 3 >= REPLAY_MAX;
    for (size_t i = 0; !revisions->must_refresh && i < replay->changes.count; i += 3)
        replay_change(revisions,
                      (struct change){(enum change_kind)items[i], items[i + 1], items[i + 2]},
                      reading);
}

static bool are_equal(const struct numbers *a, const struct numbers *b)
{
    return a->count == b->count &&
           (a->count == 0 || memcmp(a->items, b->items, a->count * sizeof *a->items) == 0);
}

static bool are_same_sets(const struct follow_set *a, const struct follow_set *b)
{
    return a == b ||
           (are_equal(&a->authors, &b->authors) &&
            are_equal(&a->muted_followees, &b->muted_followees) &&
            are_equal(&a->muted, &b->muted) && are_equal(&a->blocked, &b->blocked) &&
            are_equal(&a->sources, &b->sources) && strcmp(a->muted_words, b->muted_words) == 0);
}

static void add_lost(struct revisions *revisions, const struct numbers *old,
                     const struct numbers *new)
{
    for (size_t i = 0; i < old->count; i++)
        if (!numbers_contain(new, old->items[i]))
            add_lost_author(revisions, old->items[i]);
}

static void add_newly_shunned(struct revisions *revisions, const struct reading *old,
                              const struct numbers *before, const struct numbers *now)
{
    for (size_t i = 0; i < now->count; i++) {
        if (numbers_contain(before, now->items[i]))
            continue;
        if (numbers_contain(&old->follows->authors, now->items[i]))
            numbers_add(&revisions->causes, now->items[i]); /* and lost already */
        else
            add_shunned(revisions, &old->feed, now->items[i]);
    }
}

bool revisions_compare(struct revisions *revisions, const struct reading *old,
                       const struct reading *new)
{
    const struct follow_set *before = old->follows;
    const struct follow_set *now = new->follows;
    if (are_same_sets(before, now) &&
        (old->members == new->members || are_equal(&old->feed.authors, &new->feed.authors)))
        return false;
    revisions->has_earlier = revisions->wants_earlier;
    add_lost(revisions, &before->authors, &now->authors);
    for (size_t i = 0; i < before->muted_followees.count; i++)
        if (!follow_set_relation(now, before->muted_followees.items[i]).following)
            add_lost_author(revisions, before->muted_followees.items[i]);
    if (old->feed.kind == FEED_LIST)
        add_lost(revisions, &old->feed.authors, &new->feed.authors);
    if (old->feed.kind == FEED_HOME || old->feed.kind == FEED_QUOTES)
        add_lost(revisions, &before->sources, &now->sources);
    add_newly_shunned(revisions, old, &before->muted, &now->muted);
    add_newly_shunned(revisions, old, &before->blocked, &now->blocked);
    revisions->must_refresh |=
        now->muted_words[0] != '\0' && strcmp(before->muted_words, now->muted_words) != 0;
    return true;
}

static enum retraction retract_if(bool condition)
{
    return condition ? RETRACT_ALL : RETRACT_NOTHING;
}

static enum retraction judge_lost_group(const struct reading *reading, int64_t group,
                                        struct account_status status)
{
    bool is_member = numbers_contain(&reading->follows->sources, group);
    if (reading->feed.kind == FEED_PUBLIC)
        return RETRACT_NOTHING;
    if (reading->feed.kind == FEED_QUOTES && status.state != USER_ACTIVE && !is_member)
        return RETRACT_UNKNOWN; /* the reader may never have known its name */
    return retract_if(status.state != USER_ACTIVE ||
                      (!is_member && (status.is_private || reading->feed.kind == FEED_HOME)));
}

enum retraction judge_loss(const struct revisions *revisions, const struct reading *reading,
                           int64_t author, bool is_group, struct account_status status)
{
    const struct feed *feed = &reading->feed;
    if (is_group)
        return judge_lost_group(reading, author, status);
    struct relation relation = follow_set_relation(reading->follows, author);
    if (status.state != USER_ACTIVE || relation.muting || relation.blocking)
        return RETRACT_ALL;

    /* What is left is a change of their privacy, of the reader's follow, or of a list. */
    switch (feed->kind) {
    case FEED_PUBLIC:
        if (!status.is_private && numbers_contain(&revisions->restricted, author))
            return RETRACT_UNKNOWN; /* what they deleted meanwhile was not told */
        return retract_if(status.is_private);
    case FEED_TOPIC:
        return retract_if(status.is_private);
    case FEED_GROUP:
        return RETRACT_NOTHING;
    case FEED_LIST:
        if (!feed_draws_on(feed, author) || (status.is_private && !relation.following))
            return RETRACT_ALL;
        break;
    default:
        if (!has_strangers(feed))
            return retract_if(!relation.following);
    }
    return relation.following ? RETRACT_NOTHING : RETRACT_UNKNOWN;
}

struct search {
    struct change_summary *summary;
    struct numbers found;
    done_fn *done;
    void *context;
};

static void on_found(void *context, const struct error *error)
{
    struct search *search = context;
    const struct numbers *found = &search->found;
    search->summary->lacks_changes |= found->count / 2 >= DEPENDENTS_MAX;
    for (size_t i = 0; !search->summary->lacks_changes && i < found->count; i += 2)
        change_summary_add_post(search->summary, found->items[i], found->items[i + 1]);
    change_summary_sort(search->summary);
    search->done(search->context, error);
    numbers_fini(&search->found);
    free(search);
}

void summary_add_dependents(struct store *store, struct change_summary *summary, done_fn *done,
                            void *context)
{
    struct search *search = mem_new(sizeof *search);
    *search = (struct search){summary, .done = done, .context = context};
    bodies_list_dependents(store, &summary->causes, DEPENDENTS_MAX, &search->found, on_found,
                           search);
}

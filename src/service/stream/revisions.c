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
           revisions->causes.count > 0 || revisions->posts.count > 0;
}

void revisions_clear(struct revisions *revisions)
{
    revisions->must_refresh = false;
    numbers_fini(&revisions->lost_authors);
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
    if (revisions->must_refresh)
        return;
    numbers_add(&revisions->posts, author);
    numbers_add(&revisions->posts, post);
}

void revisions_notice(struct revisions *revisions, const struct change_summary *summary,
                      const struct follow_set *follows)
{
    const struct numbers *changes = &summary->changes;
    revisions->must_refresh |= summary->lacks_changes;
    for (size_t i = 0; i < summary->restricted.count; i++)
        if (numbers_contain(&follows->authors, summary->restricted.items[i]))
            add_lost_author(revisions, summary->restricted.items[i]);
    if (numbers_intersect(&summary->changed_authors, &follows->authors))
        for (size_t i = 0; i < changes->count; i += 2)
            if (numbers_contain(&follows->authors, changes->items[i]))
                add_post(revisions, changes->items[i], changes->items[i + 1]);
}

static void replay_change(struct revisions *revisions, struct change change,
                          const struct follow_set *follows)
{
    bool is_by_author = numbers_contain(&follows->authors, change.user);
    if (change.kind == CHANGE_BODY) {
        if (is_by_author)
            add_post(revisions, change.user, change.post);
        numbers_add(&revisions->causes, change.post);
    } else if (change.kind == CHANGE_RESTRICTED) {
        if (is_by_author)
            add_lost_author(revisions, change.user);
        numbers_add(&revisions->causes, change.user);
    } else {
        struct relation relation = follow_set_relation(follows, change.post);
        if (change.kind == CHANGE_AUTHOR_LOST)
            add_lost_author(revisions, change.post);
        if (relation.muting || relation.blocking)
            numbers_add(&revisions->causes, change.post);
    }
}

void revisions_replay(struct revisions *revisions, const struct replay *replay,
                      const struct follow_set *follows)
{
    const int64_t *items = replay->changes.items;
    revisions->must_refresh |= replay->incomplete || replay->changes.count / 3 >= REPLAY_MAX;
    for (size_t i = 0; !revisions->must_refresh && i < replay->changes.count; i += 3)
        replay_change(revisions,
                      (struct change){(enum change_kind)items[i], items[i + 1], items[i + 2]},
                      follows);
}

static bool are_equal(const struct numbers *a, const struct numbers *b)
{
    return a->count == b->count && memcmp(a->items, b->items, a->count * sizeof *a->items) == 0;
}

static void add_new_causes(struct revisions *revisions, const struct numbers *old,
                           const struct numbers *new)
{
    for (size_t i = 0; i < new->count; i++)
        if (!numbers_contain(old, new->items[i]))
            numbers_add(&revisions->causes, new->items[i]);
}

bool revisions_compare(struct revisions *revisions, const struct follow_set *old,
                       const struct follow_set *new)
{
    if (old == new ||
        (are_equal(&old->authors, &new->authors) &&
         are_equal(&old->muted_followees, &new->muted_followees) &&
         are_equal(&old->muted, &new->muted) && are_equal(&old->blocked, &new->blocked)))
        return false;
    for (size_t i = 0; i < old->authors.count; i++)
        if (!numbers_contain(&new->authors, old->authors.items[i]))
            add_lost_author(revisions, old->authors.items[i]);
    for (size_t i = 0; i < old->muted_followees.count; i++)
        if (!follow_set_relation(new, old->muted_followees.items[i]).following)
            add_lost_author(revisions, old->muted_followees.items[i]);
    add_new_causes(revisions, &old->muted, &new->muted);
    add_new_causes(revisions, &old->blocked, &new->blocked);
    return true;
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

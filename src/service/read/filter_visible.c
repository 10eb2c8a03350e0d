/*
 * Gathers the facts that may_see_post() needs. Most home pages have them all once their posts are
 * loaded: the reader follows each author, and the view knows who is suspended. Other pages also
 * need the reposted originals, and then the privacy and the relation of each stranger. A viewer who
 * has lately read their feed has a follow set, which tells most relations without a query.
 *
 * A failure ends no step early, since whatever can be checked is still visible.
 */
#include "service/read/filter_visible.h"

#include <stdlib.h>

#include "base/mem.h"
#include "feed/visibility.h"
#include "store/data/relations.h"

enum {
    STRANGERS_MAX = 2 * PAGE_LIMIT_MAX
};

static step_fn load_posts, load_originals, find_follow_set, load_strangers;
static step_fn *const steps[] = {load_posts, load_originals, find_follow_set, load_strangers, NULL};

struct privacy {
    struct cached cached;
    bool is_private;
};

/* What the later steps load. It is large, and so is allocated only where they run. */
struct filter_facts {
    int64_t original_ids[PAGE_LIMIT_MAX];
    uint8_t original_of[PAGE_LIMIT_MAX]; /* for each repost, its index among those */
    struct hydration originals;

    struct follow_set *follows; /* outside the home feed */
    size_t stranger_count;
    int64_t strangers[STRANGERS_MAX];
    void *privacy[STRANGERS_MAX];
    struct relation relations[STRANGERS_MAX];
    bool relations_failed;
    struct cache_lookup privacy_lookup;
};

static done_fn end;

void filter_visible(struct service *service, struct visibility_filter *filter, const int64_t *ids,
                    size_t count, done_fn *done, void *context)
{
    filter_fini(filter);
    filter->service = service;
    filter->ids = ids;
    filter->count = count;
    filter->failure.status = STATUS_OK;
    filter->done = done;
    filter->context = context;
    steps_run(&filter->steps, steps, end, filter);
}

static void load_posts(void *context)
{
    struct visibility_filter *filter = context;
    steps_tolerate(&filter->steps, &filter->failure);
    hydrate(filter->service, &filter->hydration, filter->ids, filter->count, AWAIT(&filter->steps));
}

static bool needs_facts(const struct visibility_filter *filter)
{
    for (size_t i = 0; i < filter->count; i++) {
        const struct rendered_post *post = filter_stored_post(filter, i);
        if (post != NULL && (post->repost_of != 0 || filter->viewer.follows == NULL))
            return true;
    }
    return false;
}

static void load_originals(void *context)
{
    struct visibility_filter *filter = context;
    if (!needs_facts(filter)) {
        steps_finish(&filter->steps);
        return;
    }
    struct filter_facts *facts = filter->facts = mem_new(sizeof *facts);
    uint8_t count = 0;
    for (size_t i = 0; i < filter->count; i++) {
        const struct rendered_post *post = filter_stored_post(filter, i);
        facts->original_of[i] = count;
        if (post != NULL && post->repost_of != 0)
            facts->original_ids[count++] = post->repost_of;
    }
    facts->originals.eager = true;
    steps_tolerate(&filter->steps, &filter->failure);
    hydrate(filter->service, &facts->originals, facts->original_ids, count, AWAIT(&filter->steps));
}

static void find_follow_set(void *context)
{
    struct visibility_filter *filter = context;
    if (!filter->viewer.is_app && filter->viewer.follows == NULL)
        follow_set_find(filter->service, filter->viewer.user, &filter->facts->follows,
                        AWAIT(&filter->steps));
}

/* Outside the home feed a mute hides nothing, and the set does not tell it from a block. */
static const struct follow_set *set_that_knows(const struct visibility_filter *filter, int64_t user)
{
    if (filter->viewer.follows != NULL || filter->facts == NULL)
        return filter->viewer.follows;
    const struct follow_set *found = filter->facts->follows;
    return found != NULL && !numbers_contain(&found->muted_or_blocked, user) ? found : NULL;
}

/* Someone whose privacy and relation to the viewer have to be asked for. */
static bool is_stranger(const struct visibility_filter *filter, int64_t user)
{
    const struct follow_set *follows = set_that_knows(filter, user);
    return !filter->viewer.is_app && filter->viewer.user != user &&
           (follows == NULL || !numbers_contain(&follows->authors, user));
}

static size_t find_stranger(const struct filter_facts *facts, int64_t user)
{
    size_t at = 0;
    while (at < facts->stranger_count && facts->strangers[at] != user)
        at++;
    return at;
}

static void list_strangers(struct visibility_filter *filter, const struct hydration *hydration)
{
    struct filter_facts *facts = filter->facts;
    for (size_t i = 0; i < hydration->lookup.count; i++) {
        const struct rendered_post *post = hydration->posts[i];
        if (post != NULL && is_stranger(filter, post->author) &&
            find_stranger(facts, post->author) == facts->stranger_count)
            facts->strangers[facts->stranger_count++] = post->author;
    }
}

static void on_relation(void *context, const struct error *error)
{
    struct visibility_filter *filter = context;
    filter->facts->relations_failed |= error != NULL;
    steps_resume(&filter->steps, error);
}

static void load_relations(struct visibility_filter *filter)
{
    struct filter_facts *facts = filter->facts;
    const struct viewer *viewer = &filter->viewer;
    for (size_t i = 0; i < facts->stranger_count; i++) {
        int64_t stranger = facts->strangers[i];
        const struct follow_set *follows = set_that_knows(filter, stranger);
        if (follows != NULL) {
            facts->relations[i].muting = numbers_contain(&follows->muted_or_blocked, stranger);
            continue;
        }
        steps_wait(&filter->steps);
        relations_load(filter->service->store, viewer->user, stranger, &facts->relations[i],
                       on_relation, filter);
    }
}

struct privacy_load {
    struct cache_fill *fill;
    struct profile profile;
};

static void on_profile(void *context, const struct error *error)
{
    struct privacy_load *load = context;
    struct privacy *privacy = error == NULL ? cached_new(sizeof *privacy) : NULL;
    if (privacy != NULL)
        privacy->is_private = load->profile.account_status.is_private;
    cache_fill_end(load->fill, privacy, error);
    free(load);
}

static void load_privacy(void *store, int64_t user, struct cache_fill *fill)
{
    struct privacy_load *load = mem_new(sizeof *load);
    load->fill = fill;
    users_load_profile(store, user, &load->profile, on_profile, load);
}

static void load_strangers(void *context)
{
    struct visibility_filter *filter = context;
    struct filter_facts *facts = filter->facts;
    if (filter->viewer.follows == NULL) /* a stranger's own post is in nobody's home feed */
        list_strangers(filter, &filter->hydration);
    list_strangers(filter, &facts->originals);

    steps_tolerate(&filter->steps, &filter->failure);
    load_relations(filter);
    facts->privacy_lookup = (struct cache_lookup){
        .loop = filter->service->loop,
        .keys = facts->strangers,
        .values = facts->privacy,
        .count = facts->stranger_count,
        .load = load_privacy,
        .load_context = filter->service->store,
        .done = steps_resume,
        .context = steps_wait(&filter->steps),
        .eager = true,
    };
    cache_lookup(filter->service->process->privacy, &facts->privacy_lookup);
}

/* `done` may free the filter, so it gets a copy of the failure. */
static void end(void *context, const struct error *error)
{
    struct visibility_filter *filter = context;
    struct error failure;
    if (filter->failure.status != STATUS_OK) {
        failure = filter->failure;
        error = &failure;
    }
    filter->done(filter->context, error);
}

/* Verdicts. ------------------------------------------------------------------------------------ */

/* False if the facts could not be had. */
static bool learn_of_stranger(const struct filter_facts *facts, int64_t user, struct access *access)
{
    if (facts == NULL || facts->relations_failed)
        return false;
    size_t at = find_stranger(facts, user);
    const struct privacy *privacy = at < facts->stranger_count ? facts->privacy[at] : NULL;
    if (privacy == NULL)
        return false;
    access->account_status.is_private = privacy->is_private;
    access->relation = facts->relations[at];
    return true;
}

static bool is_visible(const struct visibility_filter *filter, const struct rendered_post *post)
{
    if (post == NULL)
        return false;
    const struct viewer *viewer = &filter->viewer;
    struct access access = {
        .is_app = viewer->is_app,
        .is_self = viewer->user == post->author,
        .heeds_mutes = viewer->heeds_mutes || viewer->follows != NULL,
        .account_status.state = view_user_state(filter->service->process->view, post->author),
    };
    if (is_stranger(filter, post->author) &&
        !learn_of_stranger(filter->facts, post->author, &access))
        return false;
    return may_see_post(&access, post->deleted, post->hidden);
}

bool filter_take_visible(struct visibility_filter *filter, size_t index,
                         struct visible_post *visible)
{
    struct rendered_post *post = filter->hydration.posts[index];
    if (!is_visible(filter, post))
        return false;
    struct filter_facts *facts = filter->facts;
    struct rendered_post *original =
        post->repost_of != 0 ? facts->originals.posts[facts->original_of[index]] : NULL;
    if (!is_visible(filter, original))
        original = NULL;
    if (post->plain && original == NULL)
        return false;
    *visible =
        (struct visible_post){hydration_take(&filter->hydration, index), cached_hold(original)};
    return true;
}

void filter_fini(struct visibility_filter *filter)
{
    struct filter_facts *facts = filter->facts;
    hydration_fini(&filter->hydration);
    if (facts == NULL)
        return;
    hydration_fini(&facts->originals);
    cached_release(facts->follows);
    for (size_t i = 0; i < facts->stranger_count; i++)
        cached_release(facts->privacy[i]);
    free(facts);
    filter->facts = NULL;
}

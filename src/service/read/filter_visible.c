/*
 * Gathers the facts that judge_post() needs. Most home pages have them all once their posts are
 * loaded: the reader follows each author, and the view knows who is suspended. Other pages also
 * need the reposted originals, and then the privacy and the relation of each stranger, whether an
 * author or the owner of a thread. A viewer who has lately read their feed has a follow set, which
 * tells the relations without a query.
 *
 * A failure ends no step early, since whatever can be checked is still visible.
 */
#include "service/read/filter_visible.h"

#include <stdlib.h>

#include "base/mem.h"
#include "store/data/relations.h"

enum {
    STRANGERS_MAX = 6 * PAGE_LIMIT_MAX /* three for each post, and for each original */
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
    struct relation of_thread_owners[PAGE_LIMIT_MAX][2]; /* to each post's author */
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
        if (post != NULL && (post->links->repost_of != 0 || post->links->thread.root_author != 0 ||
                             filter->viewer.follows == NULL))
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
        if (post != NULL && post->links->repost_of != 0)
            facts->original_ids[count++] = post->links->repost_of;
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

static const struct follow_set *known_follows(const struct visibility_filter *filter)
{
    return filter->viewer.follows != NULL ? filter->viewer.follows : filter->facts->follows;
}

/* Someone whose privacy matters, and whose relation to the viewer may have to be asked for. */
static bool is_stranger(const struct visibility_filter *filter, int64_t user)
{
    const struct follow_set *follows = known_follows(filter);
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

static void list_if_stranger(struct visibility_filter *filter, int64_t user)
{
    struct filter_facts *facts = filter->facts;
    if (user != 0 && is_stranger(filter, user) &&
        find_stranger(facts, user) == facts->stranger_count)
        facts->strangers[facts->stranger_count++] = user;
}

/* The home feed has no need of its authors' privacy, since it holds no stranger's post. */
static void list_strangers(struct visibility_filter *filter, const struct hydration *hydration,
                           bool with_authors)
{
    for (size_t i = 0; i < hydration->lookup.count; i++) {
        const struct rendered_post *post = hydration->posts[i];
        if (post == NULL)
            continue;
        if (with_authors)
            list_if_stranger(filter, post->author);
        list_if_stranger(filter, post->links->thread.parent_author);
        list_if_stranger(filter, post->links->thread.root_author);
    }
}

static void on_relation(void *context, const struct error *error)
{
    struct visibility_filter *filter = context;
    filter->facts->relations_failed |= error != NULL;
    steps_resume(&filter->steps, error);
}

static void load_relation(struct visibility_filter *filter, int64_t owner, int64_t other,
                          struct relation *relation)
{
    steps_wait(&filter->steps);
    relations_load(filter->service->store, owner, other, relation, on_relation, filter);
}

static void load_relations(struct visibility_filter *filter)
{
    struct filter_facts *facts = filter->facts;
    const struct viewer *viewer = &filter->viewer;
    for (size_t i = 0; known_follows(filter) == NULL && i < facts->stranger_count; i++)
        load_relation(filter, viewer->user, facts->strangers[i], &facts->relations[i]);

    for (size_t i = 0; viewer->place == PLACE_THREAD && !viewer->is_app && i < filter->count; i++) {
        const struct rendered_post *post = filter_stored_post(filter, i);
        if (post == NULL || post->links->thread.parent_author == 0)
            continue;
        struct relation *relations = facts->of_thread_owners[i];
        load_relation(filter, post->links->thread.parent_author, post->author, &relations[0]);
        if (post->links->thread.root_author != post->links->thread.parent_author)
            load_relation(filter, post->links->thread.root_author, post->author, &relations[1]);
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
    list_strangers(filter, &filter->hydration, filter->viewer.place != PLACE_HOME);
    list_strangers(filter, &facts->originals, true);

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
static bool learn_of(const struct visibility_filter *filter, int64_t user, bool needs_privacy,
                     struct access *access)
{
    const struct filter_facts *facts = filter->facts;
    const struct follow_set *follows = known_follows(filter);
    access->is_app = filter->viewer.is_app;
    access->is_self = filter->viewer.user == user;
    if (access->is_app || access->is_self)
        return true;
    if (follows != NULL)
        access->relation = follow_set_relation(follows, user);
    if (!needs_privacy || access->relation.following)
        return true;

    size_t at = find_stranger(facts, user);
    const struct privacy *privacy = at < facts->stranger_count ? facts->privacy[at] : NULL;
    if (privacy == NULL || facts->relations_failed)
        return false;
    access->account_status.is_private = privacy->is_private;
    if (follows == NULL)
        access->relation = facts->relations[at];
    return true;
}

static enum verdict judge(const struct visibility_filter *filter, const struct rendered_post *post,
                          enum place place, bool author_is_unwelcome)
{
    if (post == NULL)
        return VERDICT_UNKNOWN;
    struct post_facts facts = {
        .place = place,
        .in_home_feed = filter->viewer.place == PLACE_HOME,
        .deleted = post->deleted,
        .hidden = post->hidden,
        .author.account_status.state =
            view_user_state(filter->service->process->view, post->author),
        .author_is_unwelcome = author_is_unwelcome,
    };
    const struct thread *thread = &post->links->thread;
    bool known = learn_of(filter, post->author, place != PLACE_HOME, &facts.author) &&
                 (thread->root_author == 0 ||
                  (learn_of(filter, thread->parent_author, true, &facts.parent_author) &&
                   learn_of(filter, thread->root_author, true, &facts.root_author)));
    return known ? judge_post(&facts) : VERDICT_UNKNOWN;
}

static struct rendered_post *original_of(const struct visibility_filter *filter, size_t index)
{
    const struct filter_facts *facts = filter->facts;
    return facts->originals.posts[facts->original_of[index]];
}

static enum verdict judge_original(const struct visibility_filter *filter, size_t index)
{
    enum place place = filter->viewer.place == PLACE_ALONE ? PLACE_ALONE : PLACE_EMBEDDED;
    return judge(filter, original_of(filter, index), place, false);
}

/* Where a block could not be ruled out, the reply stays out. */
static bool is_unwelcome(const struct filter_facts *facts, size_t index)
{
    const struct relation *relations = facts->of_thread_owners[index];
    return facts->relations_failed || relations[0].blocking || relations[1].blocking;
}

struct decision filter_decide(const struct visibility_filter *filter, size_t index)
{
    const struct rendered_post *post = filter_stored_post(filter, index);
    enum place place = filter->viewer.place;
    bool unwelcome = post != NULL && place == PLACE_THREAD && is_unwelcome(filter->facts, index);
    enum verdict verdict = judge(filter, post, place, unwelcome);
    if (verdict != VERDICT_SHOWN || !post->plain)
        return (struct decision){verdict, false};
    verdict = judge_original(filter, index);
    return (struct decision){verdict, verdict != VERDICT_SHOWN};
}

bool filter_take_visible(struct visibility_filter *filter, size_t index,
                         struct visible_post *visible)
{
    if (filter_decide(filter, index).verdict != VERDICT_SHOWN)
        return false;
    const struct rendered_post *post = filter_stored_post(filter, index);
    bool embeds = post->plain ||
                  (post->links->repost_of != 0 && judge_original(filter, index) == VERDICT_SHOWN);
    *visible = (struct visible_post){hydration_take(&filter->hydration, index),
                                     embeds ? cached_hold(original_of(filter, index)) : NULL};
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

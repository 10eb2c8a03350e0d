/*
 * Gathers the facts that may_see_post() needs. Most home pages have them all once their posts are
 * hydrated: the reader follows each author, and the view knows who is suspended. Otherwise an
 * inquiry fetches the reposted originals, and then the privacy and the relation of each stranger.
 */
#include "service/read/filter_visible.h"

#include <stdlib.h>

#include "base/join.h"
#include "base/mem.h"
#include "feed/visibility.h"
#include "store/data/relations.h"

enum {
    STRANGERS_MAX = 2 * PAGE_LIMIT_MAX
};

struct privacy {
    struct cached cached;
    bool is_private;
};

struct inquiry {
    struct error failure;
    int64_t original_ids[PAGE_LIMIT_MAX];
    uint8_t original_of[PAGE_LIMIT_MAX]; /* for each repost, its place among those */
    struct hydration originals;

    size_t stranger_count;
    int64_t strangers[STRANGERS_MAX];
    void *privacy[STRANGERS_MAX];
    struct relation relations[STRANGERS_MAX];
    bool relations_failed;
    struct cache_lookup privacy_lookup;
    struct join loads;
};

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

/* Someone whose privacy and relation to the viewer have to be asked for. */
static bool is_stranger(const struct viewer *viewer, int64_t user)
{
    return !viewer->is_app && viewer->user != user &&
           (viewer->reader == NULL || !numbers_contain(&viewer->reader->authors, user));
}

static size_t find_stranger(const struct inquiry *inquiry, int64_t user)
{
    size_t at = 0;
    while (at < inquiry->stranger_count && inquiry->strangers[at] != user)
        at++;
    return at;
}

static void list_strangers(struct visibility_filter *filter, const struct hydration *hydration)
{
    struct inquiry *inquiry = filter->inquiry;
    for (size_t i = 0; i < hydration->lookup.count; i++) {
        const struct rendered_post *post = hydration->posts[i];
        if (post != NULL && is_stranger(&filter->viewer, post->author) &&
            find_stranger(inquiry, post->author) == inquiry->stranger_count)
            inquiry->strangers[inquiry->stranger_count++] = post->author;
    }
}

static void end_inquiry(void *context, const struct error *error)
{
    struct visibility_filter *filter = context;
    struct error failure = filter->inquiry->failure; /* `done` may free the inquiry */
    error_keep_first(&failure, error);
    filter->done(filter->context, error_if_any(&failure));
}

static void on_relation(void *context, const struct error *error)
{
    struct inquiry *inquiry = context;
    inquiry->relations_failed |= error != NULL;
    join_done(&inquiry->loads, error);
}

static void ask_for_relations(struct visibility_filter *filter)
{
    struct inquiry *inquiry = filter->inquiry;
    const struct viewer *viewer = &filter->viewer;
    for (size_t i = 0; i < inquiry->stranger_count; i++) {
        int64_t stranger = inquiry->strangers[i];
        if (viewer->reader != NULL) {
            inquiry->relations[i].muting =
                numbers_contain(&viewer->reader->muted_or_blocked, stranger);
            continue;
        }
        join_add(&inquiry->loads);
        relations_load(filter->service->store, viewer->user, stranger, &inquiry->relations[i],
                       on_relation, inquiry);
    }
}

static void on_originals(void *context, const struct error *error)
{
    struct visibility_filter *filter = context;
    struct inquiry *inquiry = filter->inquiry;
    error_keep_first(&inquiry->failure, error);
    if (filter->viewer.reader == NULL) /* a stranger's own post is in nobody's home feed */
        list_strangers(filter, &filter->hydration);
    list_strangers(filter, &inquiry->originals);

    join_init(&inquiry->loads, end_inquiry, filter);
    ask_for_relations(filter);
    inquiry->privacy_lookup = (struct cache_lookup){
        .loop = filter->service->loop,
        .keys = inquiry->strangers,
        .values = inquiry->privacy,
        .count = inquiry->stranger_count,
        .load = load_privacy,
        .load_context = filter->service->store,
        .done = join_done,
        .context = join_add(&inquiry->loads),
        .eager = true,
    };
    /* Last, since it may complete at once. */
    cache_lookup(filter->service->process->privacy, &inquiry->privacy_lookup);
}

static bool needs_inquiry(const struct visibility_filter *filter)
{
    for (size_t i = 0; i < filter->hydration.lookup.count; i++) {
        const struct rendered_post *post = filter_stored_post(filter, i);
        if (post != NULL && (post->repost_of != 0 || filter->viewer.reader == NULL))
            return true;
    }
    return false;
}

static void on_hydrated(void *context, const struct error *error)
{
    struct visibility_filter *filter = context;
    if (!needs_inquiry(filter)) {
        filter->done(filter->context, error);
        return;
    }
    struct inquiry *inquiry = filter->inquiry = mem_new(sizeof *inquiry);
    error_keep_first(&inquiry->failure, error);
    uint8_t count = 0;
    for (size_t i = 0; i < filter->hydration.lookup.count; i++) {
        const struct rendered_post *post = filter_stored_post(filter, i);
        inquiry->original_of[i] = count;
        if (post != NULL && post->repost_of != 0)
            inquiry->original_ids[count++] = post->repost_of;
    }
    inquiry->originals.eager = true;
    hydrate(filter->service, &inquiry->originals, inquiry->original_ids, count, on_originals,
            filter);
}

void filter_visible(struct service *service, struct visibility_filter *filter, const int64_t *ids,
                    size_t count, done_fn *done, void *context)
{
    filter_fini(filter);
    filter->service = service;
    filter->done = done;
    filter->context = context;
    hydrate(service, &filter->hydration, ids, count, on_hydrated, filter);
}

/* False if the facts could not be had. */
static bool learn_of_stranger(const struct inquiry *inquiry, int64_t user, struct access *access)
{
    if (inquiry == NULL || inquiry->relations_failed)
        return false;
    size_t at = find_stranger(inquiry, user);
    const struct privacy *privacy = at < inquiry->stranger_count ? inquiry->privacy[at] : NULL;
    if (privacy == NULL)
        return false;
    access->account_status.is_private = privacy->is_private;
    access->relation = inquiry->relations[at];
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
        .heeds_mutes = viewer->heeds_mutes || viewer->reader != NULL,
        .account_status.state = view_user_state(filter->service->process->view, post->author),
    };
    if (is_stranger(viewer, post->author) &&
        !learn_of_stranger(filter->inquiry, post->author, &access))
        return false;
    return may_see_post(&access, post->deleted, post->hidden);
}

bool filter_take_visible(struct visibility_filter *filter, size_t index, struct visible_post *shown)
{
    struct rendered_post *post = filter->hydration.posts[index];
    if (!is_visible(filter, post))
        return false;
    struct inquiry *inquiry = filter->inquiry;
    struct rendered_post *original =
        post->repost_of != 0 ? inquiry->originals.posts[inquiry->original_of[index]] : NULL;
    if (!is_visible(filter, original))
        original = NULL;
    if (post->plain && original == NULL)
        return false;
    *shown =
        (struct visible_post){hydration_take(&filter->hydration, index), cached_hold(original)};
    return true;
}

void filter_fini(struct visibility_filter *filter)
{
    struct inquiry *inquiry = filter->inquiry;
    hydration_fini(&filter->hydration);
    if (inquiry == NULL)
        return;
    hydration_fini(&inquiry->originals);
    for (size_t i = 0; i < inquiry->stranger_count; i++)
        cached_release(inquiry->privacy[i]);
    free(inquiry);
    filter->inquiry = NULL;
}

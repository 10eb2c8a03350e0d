/*
 * Gathers the facts that judge_post() needs. Most home pages have them all once their posts are
 * loaded: the reader follows each author, and the view knows who is suspended. Other pages also
 * need the reposted originals and the first posts of restricted threads, and then the account and
 * the relation of each stranger, whether an author or the owner of a thread, and of each group. A
 * viewer who has lately read their feed has a follow set, which tells the relations without a
 * query.
 *
 * A failure ends no step early, since whatever can be checked is still visible.
 */
#include "service/read/filter_visible.h"

#include <stdlib.h>

#include "base/mem.h"
#include "service/read/block_lists.h"
#include "service/read/muted_words.h"

static step_fn load_posts, load_linked, find_follow_set, load_people;
static step_fn *const steps[] = {load_posts, load_linked, find_follow_set, load_people, NULL};

/* Posts that those being filtered refer to. */
struct linked {
    size_t count;
    int64_t ids[PAGE_LIMIT_MAX];
    uint8_t index_of[PAGE_LIMIT_MAX]; /* for each post that has one, its index among those */
    struct hydration hydration;
};

/* What the later steps load. It is large, and so is allocated only where they run. */
struct filter_facts {
    struct linked originals;
    struct linked roots;
    struct follow_set *follows; /* where the viewer came without one */
    struct follow_lists lists;
    struct follow_set *choices; /* where there is none: just their groups and muted words */
    struct people people;
    struct block_lists blocks;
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

/* Returns whether all are simple, and so need no further facts. */
static bool mark_simple_posts(struct visibility_filter *filter)
{
    const struct follow_set *follows = filter->viewer.follows;
    bool is_home = follows != NULL && filter->feed != NULL && filter->feed->kind == FEED_HOME;
    bool all = is_home || filter->count == 0;
    for (size_t i = 0; i < filter->count; i++) {
        const struct rendered_post *post = filter_stored_post(filter, i);
        filter->is_simple[i] = is_home && post != NULL && !rendered_post_has_links(post) &&
                               numbers_contain(&follows->authors, post->author);
        all = all && (post == NULL || filter->is_simple[i]);
    }
    return all;
}

static void add_link(struct linked *linked, size_t index, int64_t id)
{
    linked->index_of[index] = (uint8_t)linked->count;
    linked->ids[linked->count++] = id;
}

static void load_links(struct visibility_filter *filter, struct linked *linked)
{
    linked->hydration.eager = true;
    if (linked->count > 0)
        hydrate(filter->service, &linked->hydration, linked->ids, linked->count,
                AWAIT(&filter->steps));
}

static struct rendered_post *link_of(const struct linked *linked, size_t index)
{
    return linked->hydration.posts[linked->index_of[index]];
}

static void load_linked(void *context)
{
    struct visibility_filter *filter = context;
    if (mark_simple_posts(filter)) {
        steps_finish(&filter->steps);
        return;
    }
    struct filter_facts *facts = filter->facts = mem_new(sizeof *facts);
    for (size_t i = 0; i < filter->count; i++) {
        const struct rendered_post *post = filter_stored_post(filter, i);
        if (post != NULL && !post->deleted && post->links->repost_of != 0)
            add_link(&facts->originals, i, post->links->repost_of);
        if (post != NULL && post->links->thread.is_restricted)
            add_link(&facts->roots, i, post->links->thread.root);
    }
    steps_tolerate(&filter->steps, &filter->failure);
    load_links(filter, &facts->originals);
    load_links(filter, &facts->roots);
}

static void find_follow_set(void *context)
{
    struct visibility_filter *filter = context;
    if (filter->viewer.user != 0 && filter->viewer.follows == NULL)
        follow_set_find(filter->service, filter->viewer.user, &filter->facts->follows,
                        AWAIT(&filter->steps));
}

static const struct follow_set *known_follows(const struct visibility_filter *filter)
{
    return filter->viewer.follows != NULL ? filter->viewer.follows : filter->facts->follows;
}

static enum membership membership_of(const struct visibility_filter *filter,
                                     const struct rendered_post *post)
{
    if (filter->feed == NULL || filter->facts == NULL)
        return IN_FEED; /* see mark_simple_posts() */
    return feed_membership(filter->feed, post->author, post->plain, post->links);
}

/* Nobody's privacy matters to the app, or that of the viewer and their followees to the viewer. */
static void list_user(struct visibility_filter *filter, int64_t user, bool in_any_case)
{
    const struct follow_set *follows = known_follows(filter);
    if (user != 0 &&
        (in_any_case || (!filter->viewer.is_app && filter->viewer.user != user &&
                         (follows == NULL || !numbers_contain(&follows->authors, user)))))
        numbers_add(&filter->facts->people.numbers, user);
}

/* Returns whether any of the posts is in a group. */
static bool list_people(struct visibility_filter *filter, const struct hydration *hydration)
{
    bool has_groups = false;
    for (size_t i = 0; i < hydration->lookup.count; i++) {
        const struct rendered_post *post = hydration->posts[i];
        if (post == NULL)
            continue;
        bool asks_if_public =
            filter->asks_if_public ||
            (hydration == &filter->hydration && membership_of(filter, post) == IN_FEED_IF_PUBLIC);
        list_user(filter, post->author, asks_if_public);
        list_user(filter, post->links->thread.parent_author, false);
        list_user(filter, post->links->thread.root_author, asks_if_public);
        list_user(filter, post->links->traits.group, true);
        has_groups = has_groups || post->links->traits.group != 0;
    }
    return has_groups;
}

static void on_choices(void *context, const struct error *error)
{
    struct visibility_filter *filter = context;
    if (error == NULL)
        filter->facts->choices = follow_set_new(filter->viewer.user, &filter->facts->lists);
    steps_resume(&filter->steps, error);
}

static bool needs_choices(const struct visibility_filter *filter, bool has_groups)
{
    return filter->viewer.user != 0 && (has_groups || filter->viewer.place != PLACE_ALONE);
}

static void load_blocks(struct visibility_filter *filter)
{
    struct block_lists *blocks = &filter->facts->blocks;
    for (size_t i = 0; i < filter->count; i++) {
        const struct rendered_post *post = filter_stored_post(filter, i);
        if (post != NULL && post->links->thread.root_author != 0) {
            block_lists_add(blocks, post->links->thread.parent_author);
            block_lists_add(blocks, post->links->thread.root_author);
        }
    }
    block_lists_load(filter->service, blocks, AWAIT(&filter->steps));
}

static void load_people(void *context)
{
    struct visibility_filter *filter = context;
    struct filter_facts *facts = filter->facts;
    struct viewer viewer = filter->viewer;
    viewer.follows = known_follows(filter);
    filter->now_ms = process_time_ms(filter->service->process);
    bool has_groups = list_people(filter, &filter->hydration);
    has_groups |= list_people(filter, &facts->originals.hydration);
    has_groups |= list_people(filter, &facts->roots.hydration);

    steps_tolerate(&filter->steps, &filter->failure);
    people_load(filter->service, &facts->people, &viewer, &filter->steps);
    if (viewer.follows == NULL && needs_choices(filter, has_groups)) {
        steps_wait(&filter->steps);
        users_load_follow_lists(filter->service->store, viewer.user, false, &facts->lists,
                                on_choices, filter);
    }
    if (viewer.place == PLACE_THREAD && !viewer.is_app)
        load_blocks(filter);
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

/* Facts. Each of these functions gives false if some could not be had. ------------------------- */

static bool learn_of(const struct visibility_filter *filter, int64_t user, struct access *access)
{
    access->is_app = filter->viewer.is_app;
    access->is_self = filter->viewer.user == user;
    const struct cached_account *account =
        filter->facts != NULL ? people_account(&filter->facts->people, user) : NULL;
    if (account != NULL) {
        access->account_status.is_private = account->status.is_private;
        return access->is_self || people_relation(&filter->facts->people, user, &access->relation);
    }
    if (filter->facts != NULL && numbers_contain(&filter->facts->people.numbers, user))
        return false;
    access->relation.following = !access->is_app && !access->is_self; /* see list_user() */
    return true;
}

static struct reach reach_of(const struct visibility_filter *filter, const struct traits *traits)
{
    return (struct reach){(enum audience)traits->audience,
                          traits_mention(traits, filter->viewer.user)};
}

/* The viewer's groups and muted words. */
static const struct follow_set *known_choices(const struct visibility_filter *filter)
{
    const struct follow_set *follows = known_follows(filter);
    return follows != NULL ? follows : filter->facts->choices;
}

/* A group that was never made, as an import may name one, counts as private. */
static bool learn_of_group(const struct visibility_filter *filter, int64_t number,
                           struct group_access *group)
{
    const struct cached_account *account = people_account(&filter->facts->people, number);
    const struct follow_set *choices = known_choices(filter);
    if (account == NULL || (choices == NULL && needs_choices(filter, true)))
        return false;
    *group = (struct group_access){
        .exists = true,
        .is_member = choices != NULL && numbers_contain(&choices->sources, number),
        .account_status = account->status,
    };
    group->account_status.is_private |= account->name[0] == '\0';
    return true;
}

/* `root` is the first post of a restricted thread. */
static bool learn_of_links(const struct visibility_filter *filter, const struct outline *links,
                           const struct rendered_post *root, struct post_facts *facts)
{
    const struct traits *traits = &links->traits;
    facts->expired = traits->expires_ms != 0 && traits->expires_ms <= filter->now_ms;
    facts->reach = reach_of(filter, traits);
    facts->is_comment = traits->is_comment && links->thread.root_author != 0;
    facts->is_unreleased = traits->is_unreleased;
    facts->is_detached = traits->is_detached;
    int64_t group = traits->group;
    if (traits->has_restricted_thread && (links->thread.root_author == 0 || links->thread.is_cut)) {
        facts->root_reach = (struct reach){AUDIENCE_MENTIONED, false};
        return true;
    }
    if (links->thread.is_restricted) {
        if (root == NULL)
            return false;
        facts->root_reach = reach_of(filter, &root->links->traits);
        group = root->links->traits.group;
    }
    return (group == 0 || learn_of_group(filter, group, &facts->group)) &&
           (links->thread.root_author == 0 ||
            (learn_of(filter, links->thread.parent_author, &facts->parent_author) &&
             learn_of(filter, links->thread.root_author, &facts->root_author)));
}

static bool learn_of_words(const struct visibility_filter *filter, const struct rendered_post *post,
                           struct post_facts *facts)
{
    if (facts->place == PLACE_ALONE || post->deleted || filter->viewer.user == 0)
        return true;
    const struct follow_set *choices = known_choices(filter);
    facts->has_muted_words = choices != NULL && choices->muted_words[0] != '\0' &&
                             has_muted_words(filter->service->process, post, choices->muted_words);
    return choices != NULL;
}

static bool learn_of_post(const struct visibility_filter *filter, const struct rendered_post *post,
                          const struct rendered_post *root, enum place place,
                          struct post_facts *facts)
{
    if (post == NULL)
        return false;
    *facts = (struct post_facts){
        .place = place,
        .in_feed = filter->viewer.place == PLACE_FEED,
        .deleted = post->deleted,
        .hidden = post->hidden,
        .wants_own_hidden = filter->viewer.wants_own_hidden,
        .author.account_status.state =
            view_user_state(filter->service->process->view, post->author),
    };
    return learn_of(filter, post->author, &facts->author) && learn_of_words(filter, post, facts) &&
           (!rendered_post_has_links(post) || learn_of_links(filter, post->links, root, facts));
}

/* For one of the posts being filtered. */
static bool learn_of_index(const struct visibility_filter *filter, size_t index,
                           struct post_facts *facts)
{
    const struct rendered_post *post = filter_stored_post(filter, index);
    const struct rendered_post *root =
        filter->facts != NULL ? link_of(&filter->facts->roots, index) : NULL;
    if (!learn_of_post(filter, post, root, filter->viewer.place, facts))
        return false;
    const struct thread *thread = &post->links->thread;
    if (facts->place == PLACE_THREAD && !filter->viewer.is_app && thread->root_author != 0)
        facts->author_is_unwelcome =
            block_lists_may_have(&filter->facts->blocks, thread->parent_author, post->author) ||
            block_lists_may_have(&filter->facts->blocks, thread->root_author, post->author);
    return true;
}

/* Verdicts. ------------------------------------------------------------------------------------ */

/* Only an import can repost from a restricted thread, and such an original stays unknown. */
static enum verdict judge_original(const struct visibility_filter *filter, size_t index)
{
    bool heeds_mutes = filter->viewer.place != PLACE_ALONE ||
                       (filter->mutes_quoted && !filter_stored_post(filter, index)->plain);
    enum place place = heeds_mutes ? PLACE_EMBEDDED : PLACE_ALONE;
    struct post_facts facts;
    return learn_of_post(filter, link_of(&filter->facts->originals, index), NULL, place, &facts)
               ? judge_post(&facts)
               : VERDICT_UNKNOWN;
}

static bool is_in_feed(const struct visibility_filter *filter, const struct rendered_post *post,
                       const struct post_facts *facts)
{
    enum membership membership = membership_of(filter, post);
    return membership == IN_FEED || (membership == IN_FEED_IF_PUBLIC && post_is_public(facts));
}

/* These are all the facts of a simple post that judge_post() could object to. */
static bool is_surely_shown(const struct visibility_filter *filter, size_t index)
{
    const struct rendered_post *post = filter_stored_post(filter, index);
    return filter->is_simple[index] && post != NULL && !post->deleted && !post->hidden &&
           filter->viewer.follows->muted_words[0] == '\0' &&
           view_user_state(filter->service->process->view, post->author) == USER_ACTIVE;
}

struct decision filter_decide(const struct visibility_filter *filter, size_t index)
{
    if (is_surely_shown(filter, index))
        return (struct decision){VERDICT_SHOWN, false};
    const struct rendered_post *post = filter_stored_post(filter, index);
    struct post_facts facts;
    if (!learn_of_index(filter, index, &facts))
        return (struct decision){VERDICT_UNKNOWN, false};

    enum verdict verdict = judge_post(&facts);
    if ((verdict == VERDICT_SHOWN || verdict > VERDICT_NOT_IN_FEED) &&
        !is_in_feed(filter, post, &facts)) {
        bool needs_follow =
            filter->feed->kind == FEED_HOME && !traits_are_unlisted(&post->links->traits);
        verdict = needs_follow ? VERDICT_NOT_FOLLOWED : VERDICT_NOT_IN_FEED;
    }
    if (verdict != VERDICT_SHOWN || !post->plain)
        return (struct decision){verdict, false};
    verdict = judge_original(filter, index);
    return (struct decision){verdict, verdict != VERDICT_SHOWN};
}

bool filter_is_public(const struct visibility_filter *filter, size_t index)
{
    struct post_facts facts;
    bool known = filter_stored_post(filter, index)->plain
                     ? learn_of_post(filter, link_of(&filter->facts->originals, index), NULL,
                                     PLACE_ALONE, &facts)
                     : learn_of_index(filter, index, &facts);
    return known && post_is_public(&facts);
}

bool filter_may_reply(const struct visibility_filter *filter, size_t index)
{
    const struct rendered_post *post = filter_stored_post(filter, index);
    const struct traits *traits = &post->links->traits;
    struct access author = {0};
    return learn_of(filter, post->author, &author) &&
           may_reply((enum reply_policy)traits->reply_policy, &author,
                     traits_mention(traits, filter->viewer.user));
}

bool filter_is_outside_reply(const struct visibility_filter *filter, size_t index)
{
    const struct rendered_post *post = filter_stored_post(filter, index);
    int64_t parent_author = post->links->thread.parent_author;
    struct access access = {0};
    return post->links->reply_to != 0 && parent_author != post->author &&
           !(parent_author != 0 && learn_of(filter, parent_author, &access) &&
             (access.is_self || access.relation.following));
}

bool filter_is_foreign(const struct visibility_filter *filter, size_t index)
{
    const struct rendered_post *post = filter_stored_post(filter, index);
    struct post_facts facts;
    if (!learn_of_index(filter, index, &facts))
        return false;
    if (post_is_withheld(&facts,
                         filter->feed->kind == FEED_LIST || filter->feed->kind == FEED_QUOTES))
        return true;
    if (filter->feed->kind == FEED_PUBLIC)
        return !is_in_feed(filter, post, &facts);
    /* The tombstone of a quote does not say what it quoted. */
    return membership_of(filter, post) == NOT_IN_FEED &&
           !(post->deleted && filter->feed->kind == FEED_QUOTES);
}

bool filter_take_visible(struct visibility_filter *filter, size_t index,
                         struct visible_post *visible)
{
    if (filter_decide(filter, index).verdict != VERDICT_SHOWN)
        return false;
    const struct rendered_post *post = filter_stored_post(filter, index);
    mem_prefetch(post->json, post->size + sizeof(struct subtotal));
    bool embeds = post->plain ||
                  (post->links->repost_of != 0 && judge_original(filter, index) == VERDICT_SHOWN);
    *visible = (struct visible_post){
        hydration_take(&filter->hydration, index),
        embeds ? cached_hold(link_of(&filter->facts->originals, index)) : NULL,
    };
    return true;
}

void filter_fini(struct visibility_filter *filter)
{
    struct filter_facts *facts = filter->facts;
    hydration_fini(&filter->hydration);
    if (facts == NULL)
        return;
    hydration_fini(&facts->originals.hydration);
    hydration_fini(&facts->roots.hydration);
    cached_release(facts->follows);
    follow_lists_fini(&facts->lists);
    cached_release(facts->choices);
    people_fini(&facts->people);
    block_lists_fini(&facts->blocks);
    free(facts);
    filter->facts = NULL;
}

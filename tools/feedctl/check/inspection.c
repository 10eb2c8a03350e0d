/*
 * A feed is read first and PostgreSQL after it, both only up to the settled point, so new posts
 * cannot make them differ. Two kinds of write still can:
 *
 *   - A post that has just been deleted is served for a moment longer. So a difference counts only
 *     if a second pass, after the backlog is delivered, finds it on the same post.
 *   - The reader follows, mutes or blocks. That leaves an id above the settled point in their
 *     relations, and such a feed gets no verdict.
 */
#include "feedctl/check/inspection.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "feed/id.h"
#include "feed/merge.h"
#include "feedctl/check/drain.h"
#include "feedctl/cli/member.h"
#include "store/admin/reference_feed.h"
#include "store/cluster/process_list.h"

enum {
    DRAIN_TIMEOUT_MS = 5000, /* time for the relay to finish what a crash has left */
};

struct pass {
    struct ctl *ctl;
    const struct inspection *inspection;
    struct process_list live;
    int64_t settled; /* the lowest of any API process */
};

/* Either way the caller frees the list. A backlog that will not drain only lowers `settled`. */
static bool begin_pass(struct pass *pass, int64_t drain_timeout_ms, struct error *error)
{
    if (!drain_backlog(pass->ctl, drain_timeout_ms, error) && error->status != STATUS_OVERLOADED)
        return false;
    if (!wait_for_catch_up(&pass->ctl->ops, error) ||
        !WAIT_FOR(pass->ctl->ops.loop, error, process_list_read, pass->ctl->ops.store, &pass->live))
        return false;
    pass->settled = ID_MAX;
    for (size_t i = 0; i < pass->live.count; i++)
        if (pass->live.processes[i].url != NULL)
            pass->settled = MIN(pass->settled, pass->live.processes[i].settled);
    return pass->settled != ID_MAX ||
           error_set(error, STATUS_UNAVAILABLE, "no API process is running");
}

static bool take_ids(const struct pass *pass, const json_t *page, struct numbers *served,
                     struct error *error)
{
    if (member_is_true(page, "partial"))
        return error_set(error, STATUS_UNAVAILABLE, "a page is partial; see `feedctl status`");
    size_t i;
    const json_t *post;
    json_array_foreach (json_object_get(page, "posts"), i, post) {
        const char *text = member_text(post, "id");
        int64_t id;
        if (!id_parse(text, strlen(text), &id))
            return error_set(error, STATUS_INTERNAL, "a post has the id \"%s\"", text);
        if (id <= pass->settled)
            numbers_add(served, id);
    }
    return true;
}

static bool walk_feed(const struct pass *pass, const char *url, const struct user *user,
                      struct numbers *served, struct error *error)
{
    int64_t depth = pass->inspection->depth;
    struct page_request request = {.url = url,
                                   .user = user->name,
                                   .feed = &pass->inspection->feed,
                                   .limit = PAGE_LIMIT_MAX,
                                   .keeps_repeats = true};
    json_t *page = NULL; /* holds the cursor */
    bool read;
    do {
        json_t *next_page = api_read_page(pass->inspection->api, &request, error);
        json_decref(page);
        page = next_page;
        read = page != NULL && take_ids(pass, page, served, error);
        request.cursor = json_string_value(json_object_get(page, "next"));
    } while (read && request.cursor != NULL && served->count < (size_t)depth);
    json_decref(page);
    return read;
}

static bool compare(const struct pass *pass, const struct user *user, struct difference *difference,
                    struct error *error)
{
    int64_t depth = pass->inspection->depth;
    const struct feed_option *option = &pass->inspection->feed;
    struct reference_feed feed = {user->number, option->kind, option->number};
    bool read = true;
    for (size_t i = 0; read && i < pass->live.count; i++) {
        const char *url = pass->live.processes[i].url;
        if (url == NULL)
            continue;
        struct numbers served = {0};
        struct numbers expected = {0};
        read = walk_feed(pass, url, user, &served, error) &&
               reference_read_feed(pass->ctl->ops.store, &feed, pass->settled, depth, &expected,
                                   error);
        if (read)
            difference_find(difference, &served, &expected, (size_t)depth);
        numbers_fini(&served);
        numbers_fini(&expected);
    }
    return read;
}

/* Leaves a feed open, with `suspected` filled in, if it differs. */
static bool look(const struct pass *pass, struct checked_feed *feed, struct difference *suspected,
                 struct error *error)
{
    if (!compare(pass, &feed->user, suspected, error))
        return false;
    if (difference_is_empty(suspected))
        feed->verdict = VERDICT_EXACT;
    return true;
}

static bool look_again(const struct pass *pass, struct checked_feed *feed,
                       struct difference *suspected, struct error *error)
{
    struct difference found = {0};
    int64_t last_change = 0;
    bool read =
        look(pass, feed, &found, error) &&
        reference_read_last_change(pass->ctl->ops.store, feed->user.number, &last_change, error);
    difference_intersect(&found, suspected);
    if (read && feed->verdict == VERDICT_OPEN) {
        bool explained = last_change > pass->settled || difference_is_empty(&found);
        feed->verdict = explained ? VERDICT_CHANGING : VERDICT_DIFFERENT;
    }
    if (feed->verdict == VERDICT_DIFFERENT) {
        difference_fini(&feed->difference);
        feed->difference = found;
    } else {
        difference_fini(&found);
    }
    return read;
}

static bool has_open_feeds(const struct inspection *inspection)
{
    for (size_t i = 0; i < inspection->count; i++)
        if (inspection->feeds[i].verdict == VERDICT_OPEN)
            return true;
    return false;
}

static bool run_pass(struct ctl *ctl, struct inspection *inspection, bool first,
                     struct difference *suspected, struct error *error)
{
    struct pass pass = {.ctl = ctl, .inspection = inspection};
    bool read = begin_pass(&pass, first ? 0 : DRAIN_TIMEOUT_MS, error);
    for (size_t i = 0; read && i < inspection->count; i++) {
        struct checked_feed *feed = &inspection->feeds[i];
        terminal_progress("checking feed %zu of %zu%s", i + 1, inspection->count,
                          first ? "" : " again");
        if (feed->verdict == VERDICT_OPEN)
            read = (first ? look : look_again)(&pass, feed, &suspected[i], error);
    }
    process_list_fini(&pass.live);
    return read;
}

bool inspection_run(struct ctl *ctl, struct inspection *inspection, struct error *error)
{
    struct difference *suspected = mem_new_array(inspection->count, sizeof *suspected);
    bool done = run_pass(ctl, inspection, true, suspected, error) &&
                (!has_open_feeds(inspection) || run_pass(ctl, inspection, false, suspected, error));
    for (size_t i = 0; i < inspection->count; i++)
        difference_fini(&suspected[i]);
    free(suspected);
    return done;
}

#include "service/read/visible_posts.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/join.h"
#include "base/mem.h"
#include "feed/entry.h"
#include "feed/id.h"
#include "feed/rank.h"
#include "store/data/reactions.h"

enum {
    FRAME_SIZE = 160,  /* room for what an answer has around its posts */
    ENDING_SIZE = 100, /* of a usual post: its counts and the viewer's reactions */
};

void visible_post_fini(struct visible_post *visible)
{
    cached_release(visible->post);
    cached_release(visible->original);
    *visible = (struct visible_post){0};
}

static void add_votes(struct buf *out, const struct rendered_post *post)
{
    for (int option = 0; option < post->links->traits.option_count; option++)
        buf_printf(out, "%s%" PRId64, option == 0 ? ",\"votes\":[" : ",",
                   rendered_post_tally(post, option));
    buf_add_string(out, "]");
}

static void add_reaction_counts(struct buf *out, const struct rendered_post *post,
                                const struct words *kinds)
{
    const char *separator = "";
    buf_add_string(out, ",\"reactions\":{");
    for (struct word kind = {0}; post->tally_count > 0 && words_next(kinds, &kind);) {
        int64_t count = rendered_post_tally(post, reaction_tag(kind));
        if (count == 0)
            continue;
        buf_printf(out, "%s\"%.*s\":%" PRId64, separator, (int)kind.size, kind.text, count);
        separator = ",";
    }
    buf_add(out, "}", 1);
}

static void add_own_kinds(struct buf *out, int64_t choices, const struct words *kinds)
{
    const char *separator = "";
    buf_add_string(out, ",\"reactions\":[");
    int64_t bits = choices >> CHOSE_KINDS_SHIFT;
    for (struct word kind = {0}; bits != 0 && words_next(kinds, &kind); bits >>= 1) {
        if (!(bits & 1))
            continue;
        buf_printf(out, "%s\"%.*s\"", separator, (int)kind.size, kind.text);
        separator = ",";
    }
    buf_add(out, "]", 1);
}

static void add_own(struct buf *out, unsigned with, const struct reader_entry *own,
                    const struct words *kinds)
{
    if (with & WITH_LIKED)
        buf_add_string(out, own->value > 0 ? ",\"liked\":true" : ",\"liked\":false");
    if ((with & WITH_REPOSTED) && own->repost != 0)
        buf_printf(out, ",\"reposted\":\"%" PRId64 "\"", own->repost);
    else if (with & WITH_REPOSTED)
        buf_add_string(out, ",\"reposted\":null");
    if (with & WITH_BOOKMARKED)
        buf_add_string(out, own->choices & CHOSE_BOOKMARK ? ",\"bookmarked\":true"
                                                          : ",\"bookmarked\":false");
    if (with & WITH_REACTIONS)
        add_own_kinds(out, own->choices, kinds);
    if ((with & WITH_VOTE) && chosen_option(own->choices) >= 0)
        buf_printf(out, ",\"vote\":%d", chosen_option(own->choices));
    else if (with & WITH_VOTE)
        buf_add_string(out, ",\"vote\":null");
}

static void add_counts(struct buf *out, const struct rendered_post *subject,
                       const struct words *kinds)
{
    struct counts counts = rendered_post_counts(subject);
    post_render_counts(&counts, subject->partial, out);
    if (kinds->text[0] != '\0')
        add_reaction_counts(out, subject, kinds);
    buf_add(out, "}", 1);
}

/* All but the viewer's own reactions and the closing brace. */
static void open_post(struct buf *out, const struct rendered_post *post,
                      const struct rendered_post *subject, const struct words *kinds)
{
    rendered_post_open(post, out);
    if (post->links->traits.option_count > 0) {
        add_votes(out, post);
        buf_add(out, "}", 1);
    }
    add_counts(out, subject, kinds);
}

/* `own` is NULL unless `with` asks for it. */
static void open_visible(struct buf *out, const struct visible_post *visible, unsigned with,
                         const struct reader_entry *own, const struct words *kinds)
{
    open_post(out, visible->post, visible_post_subject(visible), kinds);
    if (own != NULL)
        add_own(out, with, &own[0], kinds);
    if (visible->original == NULL)
        return;
    buf_add_string(out, ",\"original\":");
    open_post(out, visible->original, visible->original, kinds);
    if (own != NULL)
        add_own(out, with, &own[1], kinds);
    buf_add(out, "}", 1);
}

void visible_post_render(const struct visible_post *visible, const struct words *kinds,
                         struct buf *out)
{
    open_visible(out, visible, 0, NULL, kinds);
    buf_add(out, "}", 1);
}

struct reactions_load {
    struct join join;
    struct own_state *own;
    const struct reader_entry *entries;
    size_t count;
    done_fn *done;
    void *context;
};

static void on_reactions(void *context, const struct error *error)
{
    struct reactions_load *load = context;
    if (error == NULL)
        own_state_learn(load->own, load->entries, load->count);
    load->done(load->context, error);
    free(load);
}

void visible_posts_load_reactions(struct service *service, struct visible_posts *list,
                                  int64_t viewer, struct own_state *own, done_fn *done,
                                  void *context)
{
    if (!(list->with & WITH_OWN) || list->count == 0) {
        done(context, NULL);
        return;
    }
    struct reader_entry *entry = list->reactions = mem_new_array(2 * list->count, sizeof *entry);
    struct reactions_load *load = NULL;
    for (size_t i = 0; i < list->count; i++) {
        const struct rendered_post *both[] = {visible_post_subject(&list->items[i]),
                                              list->items[i].original};
        for (size_t n = 0; n < ARRAY_SIZE(both); n++, entry++) {
            if (both[n] == NULL || own_state_find(own, both[n]->id, entry))
                continue;
            if (load == NULL) {
                load = mem_new(sizeof *load);
                *load = (struct reactions_load){
                    .own = own, .entries = list->reactions, .done = done, .context = context};
                join_init(&load->join, on_reactions, load);
            }
            reactions_load_own(service->store, viewer, &list->kinds, entry, join_done,
                               join_add(&load->join));
        }
    }
    if (load != NULL)
        load->count = (size_t)(entry - list->reactions);
    else
        done(context, NULL);
}

struct scored {
    double score;
    struct visible_post visible;
};

static int best_first(const void *left, const void *right)
{
    const struct scored *a = left;
    const struct scored *b = right;
    if (a->score != b->score)
        return a->score < b->score ? 1 : -1;
    return a->visible.post->id < b->visible.post->id ? 1 : -1;
}

void visible_posts_rank(struct visible_posts *window, size_t limit,
                        const struct rank_weights *weights, struct numbers *rest)
{
    struct scored entries[RANK_WINDOW];
    size_t count = window->count;
    for (size_t i = 0; i < count; i++) {
        struct visible_post visible = window->items[i];
        struct counts counts = rendered_post_counts(visible_post_subject(&visible));
        int64_t age_ms = id_time_ms(window->items[0].post->id) - id_time_ms(visible.post->id);
        entries[i] = (struct scored){rank_score(&counts, age_ms, weights), visible};
    }
    qsort(entries, count, sizeof *entries, best_first);

    window->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i < limit) {
            window->items[window->count++] = entries[i].visible;
        } else {
            numbers_add(rest, entries[i].visible.post->id);
            visible_post_fini(&entries[i].visible);
        }
    }
}

void visible_posts_open(const struct visible_posts *list, size_t index, struct buf *out)
{
    const struct reader_entry *own = list->reactions != NULL ? &list->reactions[2 * index] : NULL;
    open_visible(out, &list->items[index], list->with, own, &list->kinds);
    if (list->embeds != NULL && list->embeds[index].size > 0)
        buf_add(out, list->embeds[index].data, list->embeds[index].size);
}

void visible_posts_render_counts(const struct visible_posts *list, size_t index, struct buf *out)
{
    const struct rendered_post *subject = visible_post_subject(&list->items[index]);
    buf_printf(out, "{\"id\":\"%" PRId64 "\"", subject->id);
    add_counts(out, subject, &list->kinds);
    if (subject->links->traits.option_count > 0)
        add_votes(out, subject);
    if (list->reactions != NULL)
        add_own(out, list->with, &list->reactions[2 * index], &list->kinds);
    buf_add(out, "}", 1);
}

void visible_posts_render(const struct visible_posts *list, struct buf *out)
{
    size_t size = FRAME_SIZE + list->profiles.size;
    for (const struct visible_post *item = list->items; item < list->items + list->count; item++) {
        size += item->post->size + ENDING_SIZE;
        if (item->original != NULL)
            size += item->original->size + ENDING_SIZE;
    }
    buf_reserve(out, size);
    buf_add_string(out, "\"posts\":[");
    for (size_t i = 0; i < list->count; i++) {
        if (i > 0)
            buf_add(out, ",", 1);
        visible_posts_open(list, i, out);
        buf_add(out, "}", 1);
    }
    buf_add(out, "]", 1);
    if (list->profiles.size > 0)
        buf_add(out, list->profiles.data, list->profiles.size);
}

void visible_posts_fini(struct visible_posts *list)
{
    for (size_t i = 0; list->embeds != NULL && i < list->count; i++)
        buf_fini(&list->embeds[i]);
    while (list->count > 0)
        visible_post_fini(&list->items[--list->count]);
    free(list->reactions);
    free(list->embeds);
    list->reactions = NULL;
    list->embeds = NULL;
    numbers_fini(&list->named);
    buf_fini(&list->profiles);
}

#include "service/read/visible_posts.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/join.h"
#include "base/mem.h"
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

/* All but the closing brace. */
static void open_post(struct buf *out, const struct rendered_post *post,
                      const struct rendered_post *subject, unsigned with,
                      const struct reader_entry *reaction)
{
    struct counts counts = rendered_post_counts(subject);
    buf_add(out, post->json, post->size);
    post_render_counts(&counts, subject->partial, out);
    if (with & WITH_LIKED)
        buf_add_string(out, reaction->value > 0 ? ",\"liked\":true" : ",\"liked\":false");
    if ((with & WITH_REPOSTED) && reaction->repost != 0)
        buf_printf(out, ",\"reposted\":\"%" PRId64 "\"", reaction->repost);
    else if (with & WITH_REPOSTED)
        buf_add_string(out, ",\"reposted\":null");
}

static void render(struct buf *out, const struct visible_post *visible, unsigned with,
                   const struct reader_entry *reactions)
{
    open_post(out, visible->post, visible_post_subject(visible), with, &reactions[0]);
    if (visible->original != NULL) {
        buf_add_string(out, ",\"original\":");
        open_post(out, visible->original, visible->original, with, &reactions[1]);
        buf_add(out, "}", 1);
    }
    buf_add(out, "}", 1);
}

void visible_post_render(const struct visible_post *visible, struct buf *out)
{
    static const struct reader_entry none[2];
    render(out, visible, 0, none);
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
    if (list->with == 0 || list->count == 0) {
        done(context, NULL);
        return;
    }
    struct reader_entry *entry = list->reactions = mem_new_array(2 * list->count, sizeof *entry);
    struct reactions_load *load = NULL;
    for (size_t i = 0; i < list->count; i++) {
        const struct rendered_post *both[] = {visible_post_subject(&list->items[i]),
                                              list->items[i].original};
        for (size_t n = 0; n < ARRAY_SIZE(both) && both[n] != NULL; n++, entry++) {
            if (own_state_find(own, both[n]->id, entry))
                continue;
            if (load == NULL) {
                load = mem_new(sizeof *load);
                *load = (struct reactions_load){
                    .own = own, .entries = list->reactions, .done = done, .context = context};
                join_init(&load->join, on_reactions, load);
            }
            reactions_load_own(service->store, viewer, entry, join_done, join_add(&load->join));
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

void visible_posts_render_first(const struct visible_posts *list, struct buf *out)
{
    if (list->with != 0)
        render(out, list->items, list->with, list->reactions);
    else
        visible_post_render(list->items, out);
}

void visible_posts_render(const struct visible_posts *list, struct buf *out)
{
    size_t size = FRAME_SIZE;
    for (const struct visible_post *item = list->items; item < list->items + list->count; item++) {
        size += item->post->size + ENDING_SIZE;
        if (item->original != NULL)
            size += item->original->size + ENDING_SIZE;
    }
    buf_reserve(out, size);
    buf_add(out, "[", 1);
    for (size_t i = 0, entry = 0; i < list->count; i++) {
        if (i > 0)
            buf_add(out, ",", 1);
        if (list->with != 0)
            render(out, &list->items[i], list->with, &list->reactions[entry]);
        else
            visible_post_render(&list->items[i], out);
        entry += 1 + (list->items[i].original != NULL);
    }
    buf_add(out, "]", 1);
}

void visible_posts_fini(struct visible_posts *list)
{
    while (list->count > 0)
        visible_post_fini(&list->items[--list->count]);
    free(list->reactions);
    list->reactions = NULL;
}

/* Posts that a viewer may see, on their way into an answer. */
#pragma once

#include "service/read/hydrate.h"
#include "service/read/own_state.h"

/* It holds both. */
struct visible_post {
    struct rendered_post *post;
    struct rendered_post *original; /* what it reposts, if the viewer may see that too */
};

/* The post that likes and replies go to: a plain repost stands for its original. */
static inline struct rendered_post *visible_post_subject(const struct visible_post *visible)
{
    return visible->post->plain && visible->original != NULL ? visible->original : visible->post;
}

void visible_post_fini(struct visible_post *visible);
void visible_post_render(const struct visible_post *visible, struct buf *out);

enum {
    WITH_LIKED = 1 << 0,
    WITH_REPOSTED = 1 << 1,
};

/* It starts as zero, but for `with`. */
struct visible_posts {
    unsigned with; /* which of the viewer's own reactions to show */
    size_t count;
    struct reader_entry *reactions; /* for each post, and then for its original if it has one */
    struct visible_post items[PAGE_LIMIT_MAX];
};

/* Finds what `with` asks for. If `own` knows it all, `done` runs within the call. */
void visible_posts_load_reactions(struct service *service, struct visible_posts *list,
                                  int64_t viewer, struct own_state *own, done_fn *done,
                                  void *context);

/* Ranks a window that is newest first. The best `limit` stay, and the others' ids go to `rest`. */
void visible_posts_rank(struct visible_posts *window, size_t limit,
                        const struct rank_weights *weights, struct numbers *rest);

/* A JSON array, and its first item. */
void visible_posts_render(const struct visible_posts *list, struct buf *out);
void visible_posts_render_first(const struct visible_posts *list, struct buf *out);

/* Empties it. */
void visible_posts_fini(struct visible_posts *list);

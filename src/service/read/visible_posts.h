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
/* `kinds` are those of reactions. */
void visible_post_render(const struct visible_post *visible, const struct words *kinds,
                         struct buf *out);

/* In the order of the words of the parameter `with`. */
enum {
    WITH_LIKED = 1 << 0,
    WITH_REPOSTED = 1 << 1,
    WITH_BOOKMARKED = 1 << 2,
    WITH_REACTIONS = 1 << 3,
    WITH_VOTE = 1 << 4,
    WITH_PARENT = 1 << 5,
    WITH_PREVIEWS = 1 << 6,
    WITH_PROFILES = 1 << 7,
    WITH_HIDDEN = 1 << 8,
    WITH_OWN = WITH_PARENT - 1, /* the viewer's own reactions */
};

/* It starts as zero, but for `with` and `kinds`. complete_posts() adds what `with` asks for. */
struct visible_posts {
    unsigned with;
    struct words kinds; /* of reactions */
    size_t count;
    struct reader_entry *reactions; /* two for each post: its subject's and its original's */
    struct buf *embeds;             /* for each post, further members of its JSON */
    struct numbers named;           /* the users in all of that, if profiles are asked for */
    struct buf profiles;            /* a further member of the answer's JSON */
    struct visible_post items[PAGE_LIMIT_MAX];
};

/* Finds the viewer's own reactions. If `own` knows them all, `done` runs within the call. */
void visible_posts_load_reactions(struct service *service, struct visible_posts *list,
                                  int64_t viewer, struct own_state *own, done_fn *done,
                                  void *context);

/* Ranks a window that is newest first. The best `limit` stay, and the others' ids go to `rest`. */
void visible_posts_rank(struct visible_posts *window, size_t limit,
                        const struct rank_weights *weights, struct numbers *rest);

/* Adds the member "posts", and then the profiles. */
void visible_posts_render(const struct visible_posts *list, struct buf *out);

/* One post's JSON, without its closing brace. */
void visible_posts_open(const struct visible_posts *list, size_t index, struct buf *out);

/* An object with the id of the post's subject, and all of that which changes without an edit. */
void visible_posts_render_counts(const struct visible_posts *list, size_t index, struct buf *out);

/* Empties it. */
void visible_posts_fini(struct visible_posts *list);

/* Posts that a viewer may see, on their way into an answer. */
#pragma once

#include "service/read/hydrate.h"

/* It holds both. */
struct shown_post {
    struct rendered_post *post;
    struct rendered_post *original; /* what it reposts, if the viewer may see that too */
};

void shown_post_fini(struct shown_post *shown);
void shown_post_render(const struct shown_post *shown, struct buf *out);

enum {
    WITH_LIKED = 1 << 0,
    WITH_REPOSTED = 1 << 1,
};

/* It starts as zero, but for `with`. */
struct shown_list {
    unsigned with; /* which of the viewer's own reactions to show */
    size_t count;
    struct reaction (*reactions)[2]; /* to each post and to its original */
    struct shown_post items[PAGE_LIMIT_MAX];
};

/* Loads what `with` asks for. If that is nothing, `done` runs within the call. */
void shown_list_load_reactions(struct service *service, struct shown_list *list, int64_t viewer,
                               done_fn *done, void *context);

/* A JSON array, and one of its items. */
void shown_list_render(const struct shown_list *list, struct buf *out);
void shown_list_render_item(const struct shown_list *list, size_t index, struct buf *out);

/* Empties it. */
void shown_list_fini(struct shown_list *list);

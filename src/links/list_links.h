#pragma once

#include "links/store.h"

/* The caller sets the first three. */
struct link_page {
    int64_t owner;
    int64_t before; /* an id, which moves past the page */
    size_t limit;
    bool has_more;
    json_t *links; /* the caller's to free, even after a failure */
};

void list_links(struct store *store, struct link_page *page, done_fn *done, void *context);

/* Erases some of a user's links. */
void forget_links(struct store *store, int64_t user, bool *had_any, done_fn *done, void *context);

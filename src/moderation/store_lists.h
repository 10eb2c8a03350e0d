/* Moderators' lists. Each asks every server for a page, and keeps the newest of all. */
#pragma once

#include "base/numbers.h"
#include "store/pg/store.h"

enum list_kind {
    LIST_ITEMS,        /* `only` is their enum item_state */
    LIST_REPORTS,      /* `only` is their item */
    LIST_OWN_REPORTS,  /* of the viewer, as lines of an export */
    LIST_LOG,          /* `only` is whom it is about, or 0 */
    LIST_HIDDEN_POSTS, /* `only` says whether they are held; these two have no JSON */
    LIST_ALL_POSTS,
    LIST_SUSPENDED,
    LIST_ERASED,
};

struct list_row {
    int64_t position;
    char *json;
};

/* The caller zeroes it, sets the first group, keeps it alive, and ends with list_page_fini(). */
struct list_page {
    enum list_kind kind;
    int64_t only;
    int64_t viewer;        /* who is not shown that they were reported */
    struct numbers groups; /* to keep to; none stands for everything */
    int64_t position;      /* on return, where the next page starts */
    size_t limit;

    struct list_row *rows;
    size_t count;
    bool more;
};

void list_page_read(struct store *store, struct list_page *page, done_fn *done, void *context);
void list_page_fini(struct list_page *page);

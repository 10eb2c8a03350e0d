/* A user's bell: the badge, and a page of their notifications. */
#pragma once

#include "notifications/store_inbox.h"
#include "notifications/walk_groups.h"
#include "service/read/page.h"

/* What a notification on a page has besides. */
struct notification_details {
    int64_t count;
    struct app_row app;
    size_t post_index; /* among the posts of `reader`, if its type has a post */
};

/* The caller zeroes it, sets the request and `reader.posts.with`, and ends with bell_fini(). */
struct bell {
    struct user user;
    const struct requester *requester;
    size_t limit;         /* 0 for the badge alone */
    struct walk walk;     /* on return, what is left of it */
    struct numbers types; /* sorted; none for all */

    int64_t unseen;
    bool partial;
    size_t count;
    struct notification *items; /* they are in `groups` */
    struct notification_details *details;
    struct people named;

    struct page reader;
    struct stored_inbox stored;
    struct group_walk groups;
};

void read_bell(struct service *service, struct bell *bell, done_fn *done, void *context);

/* The two halves of its start, for other reads. The second needs `reader` and `stored` loaded. */
void bell_load_reader(struct service *service, struct bell *bell, done_fn *done, void *context);
void bell_begin_walk(struct service *service, struct bell *bell, const struct inbox *inbox);

void bell_fini(struct bell *bell);

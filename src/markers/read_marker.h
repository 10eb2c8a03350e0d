/* How far a user has read their feed, on whichever device. */
#pragma once

#include "service/context/service.h"

enum {
    UNREAD_MAX = 1000
};

/* It starts as zero. */
struct marker {
    int64_t last_read;
    int64_t unread; /* other users' posts above it, up to UNREAD_MAX */
    bool partial;
};

/* First moves it forward to `last_read`, unless that is 0. */
void read_marker(struct service *service, const struct requester *requester,
                 const struct user *user, int64_t last_read, struct marker *marker, done_fn *done,
                 void *context);

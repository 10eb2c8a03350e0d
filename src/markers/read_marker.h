/* How far a user has read their feed, on whichever device. */
#pragma once

#include "feed/post_name.h"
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

struct marker_request {
    struct user user;
    struct post_name last_read; /* if it is given, the marker first moves forward to there */
    bool keeps_repeats;
    const struct requester *requester;
};

void read_marker(struct service *service, const struct marker_request *request,
                 struct marker *marker, done_fn *done, void *context);

/* A page of the users of one notification. */
#pragma once

#include "feed/relation.h"
#include "service/context/service.h"

struct member_request {
    struct user user;
    const struct requester *requester;
    int64_t id;
    struct list_position position;
    size_t limit;
    bool with_profiles;
};

/* Adds the answer's JSON to `out`, unless it fails. */
void list_members(struct service *service, const struct member_request *request, struct buf *out,
                  done_fn *done, void *context);

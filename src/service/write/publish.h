#pragma once

#include "base/request_id.h"
#include "service/read/visible_posts.h"

struct publication {
    bool created;                /* by this request, or by the one that it repeats */
    struct visible_post visible; /* the caller ends with visible_post_fini() */
};

/* Takes over the draft's content. `retry_key` is the Idempotency-Key, or NULL. */
void publish(struct service *service, const struct user *author, struct draft *draft,
             const char *retry_key, const struct request_id *request,
             struct publication *publication, done_fn *done, void *context);

/* When a user was last seen is one key in Redis, which their open streams keep fresh. */
#pragma once

#include "service/context/service.h"

struct presence {
    int64_t user;  /* the caller sets this, and zeroes the rest */
    bool is_known; /* the viewer may know it */
    char name[USER_NAME_MAX + 1];
    int64_t seen_ms; /* 0 for never */
};

void presence_load(struct service *service, int64_t viewer, struct presence *presence,
                   done_fn *done, void *context);

/* Until when that user counts as online. */
int64_t presence_lasts_until(const struct service *service, const struct presence *presence);
void presence_render(const struct service *service, const struct presence *presence,
                     struct buf *out);

/* Notes a sign of life, and signals it if the user was not online. Nothing waits for it. */
void presence_refresh(struct service *service, int64_t user);

void presence_forget(struct service *service, int64_t user, done_fn *done, void *context);

/* The accounts of some users and groups, from the process's cache, and how a viewer stands to each.
 */
#pragma once

#include "base/steps.h"
#include "feed/visibility.h"
#include "service/read/follow_set.h"

struct viewer {
    bool is_app;
    int64_t user;
    enum place place;
    const struct follow_set *follows; /* if it is at hand */
    bool wants_own_hidden;
};

static inline struct viewer viewer_of(const struct actor *actor)
{
    return (struct viewer){.is_app = actor->is_app,
                           .user = actor->user.number,
                           .wants_own_hidden = actor->wants_own_hidden};
}

struct cached_account {
    struct cached cached;
    struct account_status status;
    const char *data; /* a JSON object */
    char name[];      /* empty if there is none, or it is erased */
};

/* It starts as zero. The caller adds to `numbers`, loads, and ends with people_fini(). */
struct people {
    struct numbers numbers;
    struct viewer viewer;
    void **accounts;
    struct relation *relations; /* where the viewer has no follow set */
    struct steps *steps;
    bool relations_failed;
    struct cache_lookup lookup;
};

/* The present step waits for it. What could be loaded is there even after a failure. */
void people_load(struct service *service, struct people *people, const struct viewer *viewer,
                 struct steps *steps);

/* NULL if it has not been loaded. */
const struct cached_account *people_account(const struct people *people, int64_t number);

/* For one whose account is there. False if the relation could not be had. */
bool people_relation(const struct people *people, int64_t user, struct relation *relation);

/* Adds a comma and the member "profiles", with those whose profile the viewer may see. */
void people_render_profiles(const struct people *people, struct buf *out);

void people_fini(struct people *people);

/* Adds that member for `users`. `viewer->follows` is borrowed, and `done` may run within the call.
 */
void read_profiles(struct service *service, const struct viewer *viewer,
                   const struct numbers *users, struct buf *out, done_fn *done, void *context);

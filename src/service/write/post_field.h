/* A list in a new post that a part must complete before the commit, such as its attachments. */
#pragma once

#include <jansson.h>

#include "service/context/service.h"

#define POST_FIELDS_OF_PARTS "attachments", "links"

struct post_field {
    const char *name;

    /* Replaces the items of `list` with what is to be stored. A refusal is no failure. */
    void (*complete)(struct service *service, const struct user *author, json_t *list,
                     struct error *refusal, done_fn *done, void *context);
};

/* By the part that has the field, or with a refusal if that is off. `done` may run within the call.
 */
void post_field_complete(struct service *service, const char *name, const struct user *author,
                         json_t *list, struct error *refusal, done_fn *done, void *context);

/* Something of a part's own that users can report, besides posts and users. */
#pragma once

#include <jansson.h>

#include "service/context/service.h"

/* It starts as zero. The caller frees its strings. */
struct evidence {
    struct user author;
    int64_t key; /* negative, and different for each thing of that author's */
    char *name;  /* JSON: how the queue names the thing */
    char *copy;  /* JSON: the thing as it is now */
};

struct reportable {
    const char *name; /* of the report's field */

    /* `value` is that field's. It fails, perhaps within the call, unless the reporter can see it.
     */
    void (*load)(struct service *service, const struct user *reporter, const json_t *value,
                 struct evidence *evidence, done_fn *done, void *context);
};

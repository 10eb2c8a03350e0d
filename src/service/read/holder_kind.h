/* Something other than a post that can have attachments. Their URLs work while it stands. */
#pragma once

#include "service/context/service.h"

struct holder_kind {
    const char *name;

    /* Fails with STATUS_NOT_FOUND once it is deleted or hidden. */
    void (*check)(struct service *service, int64_t id, int64_t seq, done_fn *done, void *context);
};

/* Takes causes to their recipients' shards. It is safe to repeat. */
#pragma once

#include "notifications/causes.h"
#include "service/context/service.h"

/* It changes the causes, of which there is at least one, and which must live until `done`. */
void deliver_causes(struct service *service, struct cause *causes, size_t count, done_fn *done,
                    void *context);

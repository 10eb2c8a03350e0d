#pragma once

#include "service/service.h"
#include "store/relations.h"

/* Begins or ends a follow, a mute or a block. */
void relate(struct service *service, const struct relation_change *change, done_fn *done,
            void *context);

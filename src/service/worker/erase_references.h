#pragma once

#include "service/context/service.h"

/* The erasure task for what others hold on an account: entries, mentions, and a group's posts. */
void erase_references(struct service *service, int64_t account, bool *unfinished, done_fn *done,
                      void *context);

/* What the loop offers to loopio's own clients. */
#pragma once

#include "loopio/loop.h"

/* Like lio_defer(), but runs after the turn's other tasks, which may have more to send. */
void lio_defer_flush(struct lio_loop *loop, struct lio_task *task, lio_fn *run, void *context);

/* Whether input on `fd` ends a doze. Take that back before closing it. */
void lio_set_urgent(struct lio_loop *loop, int fd, bool urgent);

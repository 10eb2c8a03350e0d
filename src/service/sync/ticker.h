/* Keeps the process's view and caches true, by reading every server ten times a second. */
#pragma once

#include "service/context/service.h"

struct ticker;

/* `role` and `url` are for the list of processes, and must outlive the ticker. `url` may be NULL.
 */
struct ticker *ticker_start(struct process *process, struct lio_loop *loop, const char *role,
                            const char *url);

/* Turns the loop until its queries have ended, and frees it. Stop the other threads first. */
void ticker_stop(struct ticker *ticker);

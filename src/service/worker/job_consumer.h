/* Works through one of the queues of fan-out jobs, a round at a time. */
#pragma once

#include "service/context/service.h"

struct job_taker;

/* The service must be ready. */
struct job_taker *job_taker_start(struct service *service, enum job_queue queue);

/* Turns the loop until the round under way has ended, and frees the taker. */
void job_taker_stop(struct job_taker *taker);

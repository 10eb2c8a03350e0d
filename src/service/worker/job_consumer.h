/* Works through one of the queues of fan-out jobs, a round at a time. */
#pragma once

#include "service/context/service.h"

struct job_consumer;

/* The service must be ready. */
struct job_consumer *job_consumer_start(struct service *service, enum job_queue queue);

/* Turns the loop until the round under way has ended, and frees the consumer. */
void job_consumer_stop(struct job_consumer *consumer);

/*
 * Finishes what a crash, a failure or a lost job has left in one server's outbox, and sweeps that
 * server's short-lived tables. Every worker runs one for each server.
 */
#pragma once

#include "service/context/service.h"

struct relay;

/* The service must be ready. */
struct relay *relay_start(struct service *service, int node);

/* Turns the loop until the pass under way has ended, and frees the relay. */
void relay_stop(struct relay *relay);

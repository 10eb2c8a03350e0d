#pragma once

#include "service/context/service.h"
#include "store/log/outbox.h"

enum {
    FAN_OUT_CLAIMS_MAX = 1024
};

/*
 * One round of delivery: the next chunk or chunks of followers for each claimed post, of which
 * there is at least one. A post that is then done leaves the outbox, and any other goes to the back
 * of the queue. What fails is left to the relay.
 */
void fan_out(struct service *service, const struct fan_out_claim *claims, size_t count,
             done_fn *done, void *context);

/* This process's rates, latency and delivery lag over its last minutes, for the console. */
#pragma once

#include <jansson.h>

#include "service/context/service.h"

struct vitals;

/* It takes its samples on the service's loop. */
struct vitals *vitals_new(struct service *service);
void vitals_free(struct vitals *vitals);

json_t *vitals_to_json(const struct vitals *vitals);

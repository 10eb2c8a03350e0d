/* A page of the log, as the app gets it from GET /events and from the webhook. */
#pragma once

#include <jansson.h>

#include "service/context/service.h"

/* The caller sets the first two, and releases `events`. */
struct event_page {
    int64_t position; /* the events after this; on return, where the next page starts */
    size_t limit;

    json_t *events; /* an array, oldest first */
    int64_t floor;  /* see events_read_floor(); it is read after them */
};

void read_events(struct service *service, struct event_page *page, done_fn *done, void *context);

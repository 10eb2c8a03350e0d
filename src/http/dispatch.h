/* The checks that stand between a request and its handler. */
#pragma once

#include "http/route.h"

/* Once, before any thread starts. */
void dispatch_init(const struct settings *settings);

/* Finds the route, admits the caller and runs the handler. */
bool dispatch(enum port port, struct request *request, struct error *error);

/* The API's route for a GET of that path, or NULL. */
const struct route *dispatch_find_read(const struct target *target);

/* Whether some route has ROUTE_LARGE. */
bool dispatch_takes_large_bodies(void);

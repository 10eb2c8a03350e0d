/* Notifications of the app's own types. */
#pragma once

#include <jansson.h>

#include "service/context/service.h"

struct notify_result {
    int64_t id;
    bool created; /* false if its key was known */
};

/*
 * Takes the body of the request, and the Idempotency-Key or NULL. False, with nothing begun, if the
 * body is not valid.
 */
bool notify(struct service *service, json_t *body, const char *retry_key,
            struct notify_result *result, done_fn *done, void *context, struct error *error);

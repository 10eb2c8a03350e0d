#include "http/cors.h"

/* The entry of the setting that allows the request's origin, or NULL. */
static const char *find_origin(const struct request *request)
{
    const struct string_list *allowed = &request->service->process->settings->api.cors_origins;
    struct bytes origin = request->headers[HEADER_ORIGIN];
    for (size_t i = 0; origin.data != NULL && i < allowed->count; i++) {
        const char *entry = allowed->items[i];
        if (strcmp(entry, "*") == 0 || bytes_equal(origin, entry))
            return entry;
    }
    return NULL;
}

void cors_add_headers(const struct request *request)
{
    const char *origin = find_origin(request);
    if (origin == NULL)
        return;
    exchange_add_header(request->exchange, "access-control-allow-origin", origin);
    exchange_add_header(request->exchange, "access-control-expose-headers",
                        "Content-Range, ETag, Retry-After, X-Request-Id");
    exchange_add_header(request->exchange, "vary", "Origin");
}

bool cors_answer_preflight(const struct request *request, const char *methods)
{
    if (!bytes_equal(request->method, "OPTIONS") || find_origin(request) == NULL)
        return false;
    exchange_add_header(request->exchange, "access-control-allow-methods", methods);
    exchange_add_header(request->exchange, "access-control-allow-headers",
                        "Authorization, Content-Type, Idempotency-Key, If-None-Match, If-Range, "
                        "Last-Event-ID, Range, X-Request-Id");
    exchange_add_header(request->exchange, "access-control-max-age", "7200");
    exchange_send_nothing(request->exchange, NULL);
    return true;
}

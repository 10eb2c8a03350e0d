/* Reads feeds from running API processes, with the first server key. */
#pragma once

#include <jansson.h>

#include "base/settings.h"

struct api;

/* NULL if api.tls_certificate, by which it knows the processes, cannot be read. */
struct api *api_new(const struct settings *settings, struct error *error);
void api_free(struct api *api);

struct feed_option;

struct page_request {
    const char *url; /* of the process */
    const char *user;
    const struct feed_option *feed;
    int64_t limit;
    const char *cursor; /* may be NULL */
    bool keeps_repeats;
    bool explain;
    int64_t post; /* to explain, or 0 */
};

/* A page, which the caller frees with json_decref(), or NULL. */
json_t *api_read_page(struct api *api, const struct page_request *request, struct error *error);

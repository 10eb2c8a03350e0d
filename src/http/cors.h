/* Lets pages from api.cors_origins call the API. Tokens are not cookies, so no credentials are
 * involved. */
#pragma once

#include "http/request.h"

void cors_add_headers(const struct request *request);

/* Answers a browser's question before a request, if this is one, and says whether it did. */
bool cors_answer_preflight(const struct request *request, const char *methods);

/* Why a user does or does not get one post. */
#pragma once

#include "feedctl/check/api.h"

/* Asks the process of the request about its post. NULL on failure; else the caller owns it. */
json_t *explain_post(struct api *api, struct page_request request, struct error *error);

void explain_post_print(const json_t *report, bool is_home);

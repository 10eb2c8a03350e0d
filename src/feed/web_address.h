/* What stands before the paths in the URLs that feedd gives out or calls. */
#pragma once

#include <stdbool.h>

#define BASE_URL_RULE "must start with https:// or http://, and have a host but no query"

/* Whether it is one, and is safe in JSON as it stands. It loses any slashes at its end. */
bool base_url_settle(char *url);

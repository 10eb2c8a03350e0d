/* Fetches the keys at auth.jwks_url. */
#pragma once

#include "base/settings.h"
#include "tokens/key_set.h"

/* Whether the URL is https, or http on loopback, so that nobody on the way can change the keys. */
bool key_source_is_safe(const char *url);

/* It blocks for up to three seconds. NULL on failure. */
struct key_set *key_source_fetch(const struct settings *settings, struct error *error);

/* Reads a line of [keys]. */
#pragma once

#include "base/settings.h"

/* `text` has the key and its rights, in any order. A failure leaves nothing, and quotes nothing. */
bool named_key_init(struct named_key *key, const char *name, const char *text, struct error *error);
void named_key_fini(struct named_key *key);

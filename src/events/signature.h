/* Signatures by the Standard Webhooks scheme. Pure. */
#pragma once

#include "base/settings.h"

enum {
    SECRET_SIZE_MIN = 24,
    SECRET_SIZE_MAX = 64,
};

/* Whether it is base64, perhaps after "whsec_", of a key of that size. */
bool secret_is_valid(const char *secret);

/* Adds the value of the header webhook-signature, with a signature for each of the secrets. */
void signature_write(const struct string_list *secrets, const char *id, int64_t unix_seconds,
                     const char *body, struct buf *out);

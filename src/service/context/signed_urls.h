/* The one signer of a process, which all that renders an answer can reach. */
#pragma once

#include "feed/attachment.h"

/* Before the view is ready. */
void signed_urls_init(const uint8_t hash_key[USER_HASH_KEY_SIZE], const char *base);

/* As urls_sign() and grant_check(). */
void signed_urls_add(const char *json, size_t size, struct buf *out);
bool signed_url_check(const char *holder, const char *expires, const char *signature,
                      struct file_grant *grant);

/* Signs those that `out` has from `start` on. */
void signed_urls_finish(struct buf *out, size_t start);

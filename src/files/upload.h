/* Stores chunks for a user. */
#pragma once

#include "files/store_chunks.h"

/* It borrows the bytes. `hash` is what they must have, or is empty and then gets it. */
void upload_chunk(struct store *store, const struct uploader *owner, const struct buf *bytes,
                  struct hash_text *hash, done_fn *done, void *context);

/* All that is left to read of `fd`, a chunk at a time. It adds their hashes to `hashes`. */
void upload_from(struct store *store, const struct uploader *owner, int fd, struct buf *hashes,
                 done_fn *done, void *context);

const struct error *quota_exceeded(const struct settings *settings, struct error *error);

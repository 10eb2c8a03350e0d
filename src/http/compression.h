/* gzip for whole answers. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

enum {
    COMPRESSED_BODY_MIN = 1024, /* a smaller one fits into one packet anyway */
};

struct libdeflate_compressor;

/* One thread's. It starts as zero. */
struct compression {
    struct libdeflate_compressor *gzip;
};

/* Whether the value of an Accept-Encoding header names gzip, with a weight above zero. */
bool compression_is_accepted(const char *value, size_t size);

/* Replaces `body` with its gzip form. False if that would be no smaller. */
bool compression_apply(struct compression *compression, struct buf *body);

void compression_fini(struct compression *compression);

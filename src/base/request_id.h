/* What ties the log lines of one request together, and those of its post's fan-out. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    REQUEST_ID_MAX = 64
};

struct request_id {
    char text[REQUEST_ID_MAX + 1];
};

void request_id_draw(struct request_id *id);

/* Takes a caller's own, if that has 1 to REQUEST_ID_MAX letters, digits and any of - _ . : */
bool request_id_adopt(struct request_id *id, const char *text, size_t size);

/* What `feedctl doctor` has found. A list of findings is a JSON array, as --json prints it. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

enum verdict {
    VERDICT_OK,
    VERDICT_WARNING,
    VERDICT_FAILURE,
};

/* Where findings go, and which part they are about. */
struct examined {
    json_t *findings;
    const char *part;
};

/* Adds what was `found`. Unless it is `sound`, it gets the verdict `otherwise` and the `fix`. */
void findings_add(struct examined examined, const char *check, bool sound, enum verdict otherwise,
                  const char *fix, const char *found, ...) __attribute__((format(printf, 6, 7)));

int findings_count(const json_t *findings, enum verdict verdict);
void findings_print(const json_t *findings);

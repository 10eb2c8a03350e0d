/* What the fuzz targets share. A target asserts what must hold of any input, good or bad. */
#pragma once

#undef NDEBUG
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/mem.h"
#include "base/status.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file that holds these bytes until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);

/* Valid UTF-8 with no control character, and so fit for JSON, a log and a terminal. */
void assert_plain_text(const char *text, size_t size);

/* The error blames the input, and names a cause in plain text. */
void assert_refusal(const struct error *error);

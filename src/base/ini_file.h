/* Reads an INI file as people type it. It knows the syntax, and nothing of what the keys mean. */
#pragma once

#include <stdbool.h>

#include "base/status.h"

enum {
    INI_FILE_MAX_SIZE = 1 << 20,
    INI_FILE_MAX_LINE = 8192,
};

/* The strings live until the callback returns. */
struct ini_file_reader {
    /* `key` is "section.name" in lower case. `value` has lost its quotes and its comment. */
    void (*on_entry)(void *context, int line, const char *key, const char *value);

    /*
     * For a line that cannot be read. The cause quotes nothing from the line. `key` and the raw
     * `value` are NULL unless the fault lies in the value alone.
     */
    void (*on_mistake)(void *context, int line, const char *key, const char *value,
                       const char *cause);
    void *context;
};

/* False if the file as a whole cannot be read. Call it before other threads start. */
bool ini_file_read(const char *path, const struct ini_file_reader *reader, struct error *error);

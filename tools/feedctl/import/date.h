/* Reads the dates of imported records. Pure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/status.h"

/*
 * Reads RFC 3339, what PostgreSQL prints for a timestamp or a date (UTC if it has no offset), or
 * Unix seconds or milliseconds. The result is from 2000 to 9999, in milliseconds since 1970; finer
 * digits are dropped. `field` names the value in the error.
 */
bool date_parse(const char *field, const char *text, size_t size, int64_t *unix_ms,
                struct error *error);

/*
 * Fields that would pass as user ids, but are the work of a spreadsheet or an export. Taking one
 * would give its follows to the wrong user. Pure.
 */
#pragma once

#include <stdbool.h>

/* What the field is, as the end of a sentence, or NULL if it looks like an id. */
const char *artefact_describe(const char *field, bool among_numbers);

/* Whether text starts with a spreadsheet's error, such as #N/A, which is then not a comment. */
bool artefact_starts_with_error(const char *text);

/* Topics and muted words, which are equal under NFKC and case folding. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/status.h"

enum {
    PHRASE_CHARACTERS_MAX = 100,
    PHRASE_SIZE_MAX = 4 * PHRASE_CHARACTERS_MAX,
};

/* 1 to 100 characters of UTF-8, with no control character, and not just spaces. */
bool phrase_check(const char *field, const char *phrase, struct error *error);

/* What follows a leading "#", in any of its widths. */
const char *phrase_without_hash(const char *topic);

/* Takes valid UTF-8, and makes each run of white space one space. The caller frees the result. */
char *phrase_fold(const char *text);

/*
 * Whether `text` has one of `phrases`, each of which ends with a line feed. Both are folded. A
 * phrase must begin and end where a word does, except in the scripts that have no spaces.
 */
bool phrases_occur(const char *phrases, const char *text);

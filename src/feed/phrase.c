#include "feed/phrase.h"

#include <stdlib.h>
#include <string.h>
#include <unicase.h>
#include <unictype.h>
#include <unistr.h>
#include <uniwbrk.h>

#include "base/mem.h"

bool phrase_check(const char *field, const char *phrase, struct error *error)
{
    const uint8_t *at = (const uint8_t *)phrase;
    if (u8_check(at, strlen(phrase)) != NULL)
        return error_set(error, STATUS_INVALID, "%s is not valid UTF-8", field);
    size_t count = 0;
    bool is_blank = true;
    for (ucs4_t character; (at = u8_next(&character, at)) != NULL; count++) {
        if (uc_is_cntrl(character))
            return error_set(error, STATUS_INVALID, "%s contains a control character", field);
        is_blank = is_blank && uc_is_property_white_space(character);
    }
    if (count > PHRASE_CHARACTERS_MAX)
        return error_set(error, STATUS_INVALID, "%s has %zu characters; the limit is %d", field,
                         count, PHRASE_CHARACTERS_MAX);
    return !is_blank || error_set(error, STATUS_INVALID, "%s is empty", field);
}

const char *phrase_without_hash(const char *topic)
{
    static const char *const hashes[] = {"#", "\uff03", "\ufe5f"};
    for (size_t i = 0; i < ARRAY_SIZE(hashes);) {
        bool leads = strncmp(topic, hashes[i], strlen(hashes[i])) == 0;
        topic += leads ? strlen(hashes[i]) : 0;
        i = leads ? 0 : i + 1;
    }
    return topic;
}

char *phrase_fold(const char *text)
{
    size_t size;
    uint8_t *folded = mem_check(
        u8_casefold((const uint8_t *)text, strlen(text) + 1, NULL, UNINORM_NFKC, NULL, &size));
    uint8_t *end = folded;
    bool owes_space = false;
    ucs4_t character;
    for (const uint8_t *at = folded, *next; (next = u8_next(&character, at)) != NULL; at = next) {
        if (uc_is_property_white_space(character)) {
            owes_space = end > folded;
            continue;
        }
        if (owes_space)
            *end++ = ' ';
        owes_space = false;
        while (at < next)
            *end++ = *at++;
    }
    *end = '\0';
    return (char *)folded;
}

/* Unicode parts the characters of the other scripts without spaces by itself. */
static bool is_katakana(ucs4_t character)
{
    return uc_wordbreak_property(character) == WBP_KATAKANA;
}

/* `breaks` has a flag for each byte before which Unicode lets a word begin or end. */
static bool is_boundary(const uint8_t *text, const char *breaks, size_t at)
{
    if (at == 0 || text[at] == '\0' || breaks[at])
        return true;
    ucs4_t before;
    ucs4_t after;
    u8_prev(&before, text + at, text);
    u8_next(&after, text + at);
    /* Unicode joins "cat's" and "cat.Then" into one word each. */
    return is_katakana(after) || uc_is_general_category(before, UC_PUNCTUATION) ||
           uc_is_general_category(after, UC_PUNCTUATION);
}

bool phrases_occur(const char *phrases, const char *text)
{
    const uint8_t *bytes = (const uint8_t *)text;
    size_t text_size = strlen(text);
    char *breaks = NULL;
    bool found = false;
    for (size_t size; !found && (size = strcspn(phrases, "\n")) > 0; phrases += size + 1) {
        for (size_t at = 0; !found; at++) {
            const char *match = memmem(text + at, text_size - at, phrases, size);
            if (match == NULL)
                break;
            if (breaks == NULL)
                u8_wordbreaks(bytes, text_size, breaks = mem_new(text_size));
            at = (size_t)(match - text);
            found = is_boundary(bytes, breaks, at) && is_boundary(bytes, breaks, at + size);
        }
    }
    free(breaks);
    return found;
}

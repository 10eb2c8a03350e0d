#include "base/status.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistr.h>

#include "base/character.h"

static const struct {
    const char *code;
    int http;
    const char *title;
} statuses[] = {
#define X(name, code, http, title) [name] = {code, http, title},
    STATUS_TABLE(X)
#undef X
};

const char *status_code(enum status status)
{
    return statuses[status].code;
}

int status_http(enum status status)
{
    return statuses[status].http;
}

const char *status_title(enum status status)
{
    return statuses[status].title;
}

struct error *error_format(struct error *error, enum status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->detail, sizeof error->detail, format, arguments);
    va_end(arguments);
    error->status = status;

    /* A detail may quote bad input, and must still be fit for JSON and for a terminal. */
    uint8_t *detail = (uint8_t *)error->detail;
    size_t size = strlen(error->detail);
    for (const uint8_t *bad; (bad = u8_check(detail, size)) != NULL;)
        detail[bad - detail] = '?';
    for (size_t at = 0, width; at < size; at += width) {
        ucs4_t character;
        width = (size_t)u8_mbtouc(&character, detail + at, size - at);
        if (character_steers_display(character))
            memset(detail + at, ' ', width);
    }
    return error;
}

void error_keep_first(struct error *first, const struct error *error)
{
    if (error != NULL && first->status == STATUS_OK)
        *first = *error;
}

const struct error *error_if_any(const struct error *error)
{
    return error->status != STATUS_OK ? error : NULL;
}

bool error_prefix(struct error *error, const char *format, ...)
{
    struct error cause = *error;
    char prefix[sizeof cause.detail];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    return error_set(error, cause.status, "%s%s", prefix, cause.detail);
}

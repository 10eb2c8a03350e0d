#include "base/log.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/timestamp.h"

static enum log_level lowest_level = LOG_INFO;

void log_set_level(enum log_level level)
{
    lowest_level = level;
}

bool log_wants_debug(void)
{
    return lowest_level == LOG_DEBUG;
}

void log_write(enum log_level level, const char *message, ...)
{
    static const char *const level_names[] = {"debug", "info", "warn", "error", "off"};
    if (level < lowest_level)
        return;

    struct timestamp now = timestamp_format(clock_wall_ms());
    json_t *line = json_pack("{s:s, s:s, s:s}", "time", now.text, "level", level_names[level],
                             "message", message);
    va_list pairs;
    va_start(pairs, message);
    for (const char *key; (key = va_arg(pairs, const char *)) != NULL;)
        json_object_set_new(line, key, json_string(va_arg(pairs, const char *)));
    va_end(pairs);

    char *text = mem_check(json_dumps(line, JSON_COMPACT | JSON_ENSURE_ASCII));
    fprintf(stderr, "%s\n", text);
    free(text);
    json_decref(line);
}

const char *log_format_number(char text[LOG_NUMBER_SIZE], int64_t number)
{
    snprintf(text, LOG_NUMBER_SIZE, "%" PRId64, number);
    return text;
}

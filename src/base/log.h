/*
 * The log: one JSON object a line on standard error, from any thread.
 *
 *     log_warn("lost a connection", "server", name, "cause", cause);
 *
 * After the message come pairs of strings. A pair whose value is NULL is left out.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum log_level {
    LOG_DEBUG,
    LOG_INFO,
    LOG_WARN,
    LOG_ERROR,
    LOG_OFF,
};

/* Call before other threads start. The level is LOG_INFO until then. */
void log_set_level(enum log_level level);
bool log_wants_debug(void);

/* Its arguments cost nothing unless the line is wanted. */
#define log_debug(...) (log_wants_debug() ? log_write(LOG_DEBUG, __VA_ARGS__, NULL) : (void)0)
#define log_info(...) log_write(LOG_INFO, __VA_ARGS__, NULL)
#define log_warn(...) log_write(LOG_WARN, __VA_ARGS__, NULL)
#define log_error(...) log_write(LOG_ERROR, __VA_ARGS__, NULL)
void log_write(enum log_level level, const char *message, ...) __attribute__((sentinel));

/* A number as a value of a pair. */
#define LOG_NUMBER(number) log_format_number((char[LOG_NUMBER_SIZE]){0}, (int64_t)(number))
enum {
    LOG_NUMBER_SIZE = 21
};
const char *log_format_number(char text[LOG_NUMBER_SIZE], int64_t number);

/* What feedctl prints. Nothing that passes through here can steer the terminal. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* Prints one line, with control characters and bytes that are not UTF-8 spelled out as escapes. */
void terminal_line(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints JSON on standard output, and takes over the reference. */
void terminal_json(json_t *json);

/*
 * Shows a line of progress in place of the last, if standard error is a terminal. It may be called
 * often: it draws ten times a second, and not at all for quick work. Other output removes the line.
 */
void terminal_progress(const char *format, ...) __attribute__((format(printf, 1, 2)));
void terminal_progress_end(void);

#include "feedctl/cli/terminal.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unistr.h>

#include "base/buf.h"
#include "base/character.h"
#include "base/clock.h"
#include "base/mem.h"

#define ERASE_LINE "\r\033[K"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

enum {
    PROGRESS_PERIOD_US = 100000
};

static int64_t progress_due_us;
static bool progress_shown;

static void add_escaped(struct buf *safe, const uint8_t *text, size_t size)
{
    for (size_t at = 0; at < size;) {
        ucs4_t character;
        int width = u8_mbtoucr(&character, text + at, size - at);
        if (width < 0)
            buf_printf(safe, "\\x%02x", text[at]);
        else if (character_steers_display(character))
            buf_printf(safe, "\\u%04x", character);
        else
            buf_add(safe, text + at, (size_t)width);
        at += width < 0 ? 1 : (size_t)width;
    }
}

__attribute__((format(printf, 3, 0))) static void print_between(FILE *stream, const char *before,
                                                                const char *format,
                                                                va_list arguments,
                                                                const char *after)
{
    char *text;
    int size = vasprintf(&text, format, arguments);
    struct buf line = {0};
    buf_add_string(&line, before);
    add_escaped(&line, mem_check(size >= 0 ? text : NULL), (size_t)size);
    buf_add_string(&line, after);
    fputs(line.data, stream);
    fflush(stream);
    buf_fini(&line);
    free(text);
}

void terminal_line(FILE *stream, const char *format, ...)
{
    terminal_progress_end();
    va_list arguments;
    va_start(arguments, format);
    print_between(stream, "", format, arguments, "\n");
    va_end(arguments);
}

void terminal_json(json_t *json)
{
    terminal_progress_end();
    json_dumpf(mem_check(json), stdout,
               JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    putchar('\n');
    fflush(stdout);
    json_decref(json);
}

void terminal_progress(const char *format, ...)
{
    int64_t now_us = clock_steady_us();
    if (now_us < progress_due_us)
        return;
    bool first = progress_due_us == 0;
    progress_due_us = now_us + PROGRESS_PERIOD_US;
    if (first || !isatty(STDERR_FILENO))
        return;

    va_list arguments;
    va_start(arguments, format);
    print_between(stderr, ERASE_LINE WRAP_OFF, format, arguments, WRAP_ON);
    va_end(arguments);
    progress_shown = true;
}

void terminal_progress_end(void)
{
    if (progress_shown)
        fputs(ERASE_LINE, stderr);
    progress_shown = false;
}

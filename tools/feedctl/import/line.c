#include "feedctl/import/line.h"

#include <string.h>
#include <unistr.h>

bool line_check(const struct line *line, struct error *error)
{
    if (line->size > LINE_SIZE_MAX)
        return error_set(error, STATUS_TOO_LARGE, "it is longer than the limit of %d bytes",
                         LINE_SIZE_MAX);
    if (memchr(line->text, '\0', line->size) != NULL)
        return error_set(error, STATUS_INVALID,
                         "it holds a NUL byte, so this is not UTF-8 text; save the file as text, "
                         "or name its encoding, as in --encoding UTF-16");
    if (u8_check((const uint8_t *)line->text, line->size) != NULL)
        return error_set(error, STATUS_INVALID,
                         "it is not valid UTF-8; name the file's encoding, as in "
                         "--encoding WINDOWS-1252");
    return true;
}

size_t line_indent(const struct line *line)
{
    size_t indent = 0;
    while (indent < line->size && (line->text[indent] == ' ' || line->text[indent] == '\t'))
        indent++;
    return indent;
}

#include "feedctl/import/artefact.h"

#include <ctype.h>
#include <regex.h>
#include <string.h>
#include <unictype.h>
#include <unistr.h>

#define ERRORS "#(N/A|REF!|VALUE!|NAME\\?|DIV/0!|NUM!)"
#define THOUSANDS "(,|\u00a0|\u202f)[0-9]{3}"

static struct pattern {
    const char *text;
    regex_t compiled;
} spreadsheet_error = {.text = "^" ERRORS}, filler = {.text = "^(" ERRORS ".*|\\\\N|--?|->|[|#])$"},
  non_number = {.text = "^(NaN|-?inf|Infinity|NA|NULL|None)$"},
  /* 12.0, 1.2E+17, 1,234 and 1.234.567, but not 192.168.100.200. */
    formatted_number = {.text = "^([0-9]+(\\.0|([.,][0-9]*)?e\\+[0-9]*|(" THOUSANDS ")+)"
                                "|[1-9][0-9]{0,2}(\\.[0-9]{3}){1,2})$"};

static bool matches(struct pattern *pattern, const char *text)
{
    if (pattern->compiled.buffer == NULL)
        regcomp(&pattern->compiled, pattern->text, REG_EXTENDED | REG_ICASE | REG_NOSUB);
    return regexec(&pattern->compiled, text, 0, NULL, 0) == 0;
}

bool artefact_starts_with_error(const char *text)
{
    return matches(&spreadsheet_error, text);
}

const char *artefact_describe(const char *field, bool among_numbers)
{
    ucs4_t first;
    if (field[strspn(field, "0123456789abcdef")] == '\0')
        return NULL;
    if (among_numbers && matches(&non_number, field))
        return "which stands for a missing value among ids that are numbers";
    if (among_numbers && u8_strmbtouc(&first, (const uint8_t *)field) > 1 &&
        uc_decimal_value(first) >= 0)
        return "whose digits are not the 0 to 9 of the other ids";
    if (isdigit((unsigned char)field[0]) && matches(&formatted_number, field))
        return "a number that has been formatted; save the ids as text";
    return ispunct((unsigned char)field[0]) && matches(&filler, field)
               ? "which stands for a missing value or a separator"
               : NULL;
}

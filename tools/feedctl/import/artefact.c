#include "feedctl/import/artefact.h"

#include <string.h>
#include <strings.h>
#include <unictype.h>
#include <unistr.h>

#include "base/mem.h"

#define DIGITS "0123456789"
#define NO_BREAK_SPACE "\xc2\xa0"
#define NARROW_NO_BREAK_SPACE "\xe2\x80\xaf"

static const char *const errors[] = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!"};
static const char *const fillers[] = {"\\N", "-", "--", "->", "|", "#"};
static const char *const non_numbers[] = {"NaN", "inf", "-inf", "Infinity", "NA", "NULL", "None"};

bool artefact_starts_with_error(const char *text, size_t size)
{
    for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
        if (size >= strlen(errors[i]) && memcmp(text, errors[i], strlen(errors[i])) == 0)
            return true;
    return false;
}

static bool is_filler(const char *field)
{
    for (size_t i = 0; i < ARRAY_SIZE(fillers); i++)
        if (strcmp(field, fillers[i]) == 0)
            return true;
    return artefact_starts_with_error(field, strlen(field));
}

static bool is_exponent(const char *rest)
{
    if (*rest == '.' || *rest == ',')
        rest += 1 + strspn(rest + 1, DIGITS);
    return strncasecmp(rest, "e+", 2) == 0 && rest[2 + strspn(rest + 2, DIGITS)] == '\0';
}

static bool is_thousands(const char *rest, const char *mark)
{
    size_t size = strlen(mark);
    while (strncmp(rest, mark, size) == 0 && strspn(rest + size, DIGITS) == 3)
        rest += size + 3;
    return *rest == '\0';
}

/* 1.234 and 1.234.567, but not 192.168.100.200. */
static bool has_thousands_points(const char *field, const char *rest)
{
    return field[0] != '0' && rest - field <= 3 && strlen(rest) <= 8 && is_thousands(rest, ".");
}

/* 12.0, 1.2E+17 and 1,234. */
static bool is_formatted_number(const char *field)
{
    const char *rest = field + strspn(field, DIGITS);
    if (rest == field || *rest == '\0')
        return false;
    return strcmp(rest, ".0") == 0 || is_exponent(rest) || is_thousands(rest, ",") ||
           is_thousands(rest, NO_BREAK_SPACE) || is_thousands(rest, NARROW_NO_BREAK_SPACE) ||
           has_thousands_points(field, rest);
}

static bool is_non_number(const char *field)
{
    for (size_t i = 0; i < ARRAY_SIZE(non_numbers); i++)
        if (strcasecmp(field, non_numbers[i]) == 0)
            return true;
    return false;
}

static bool starts_with_foreign_digit(const char *field)
{
    ucs4_t first;
    return u8_strmbtouc(&first, (const uint8_t *)field) > 1 && uc_decimal_value(first) >= 0;
}

const char *artefact_describe(const char *field, bool among_numbers)
{
    if (among_numbers && is_non_number(field))
        return "which stands for a missing value among ids that are numbers";
    if (among_numbers && starts_with_foreign_digit(field))
        return "whose digits are not the 0 to 9 of the other ids";
    if (is_formatted_number(field))
        return "a number that has been formatted; save the ids as text";
    return is_filler(field) ? "which stands for a missing value or a separator" : NULL;
}

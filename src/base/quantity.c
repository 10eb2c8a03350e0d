#include "base/quantity.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/mem.h"

struct unit {
    int64_t factor;
    const char *names[5]; /* the first is the one to print */
};

/* The largest unit comes first. */
static const struct {
    const char *expected;
    struct unit units[5];
} kinds[] = {
    [QUANTITY_COUNT] = {"a whole number, such as 800, 10_000 or 10k",
                        {{1000000000, {"g", "b"}}, {1000000, {"m"}}, {1000, {"k"}}, {1, {""}}}},
    [QUANTITY_DURATION] = {"a duration with one unit, such as 250ms, 2s, 5m, 12h or 7d",
                           {{86400000, {"d", "day", "days"}},
                            {3600000, {"h", "hr", "hrs", "hour", "hours"}},
                            {60000, {"m", "min", "mins", "minute", "minutes"}},
                            {1000, {"s", "sec", "secs", "second", "seconds"}},
                            {1, {"ms"}}}},
    [QUANTITY_SIZE] = {"a size with a unit, such as 512KB, 256MB or 2GB",
                       {{1 << 30, {"GB", "GiB", "G"}},
                        {1 << 20, {"MB", "MiB", "M"}},
                        {1 << 10, {"KB", "KiB", "K"}},
                        {1, {"B"}}}},
    [QUANTITY_RATE] = {"a rate, such as 0.5, 200/s, 5k, 30/m, 90/h or 5000/d",
                       {{86400000, {"k/s", "k"}},
                        {86400, {"/s", ""}},
                        {1440, {"/m", "/min"}},
                        {24, {"/h"}},
                        {1, {"/d"}}}},
};

/* A decimal number: digits / scale. */
struct decimal {
    int64_t digits;
    int64_t scale;
    bool overflow;
};

static const char *read_digits(const char *text, struct decimal *number, int64_t scale_step)
{
    for (; isdigit((unsigned char)*text); text += text[1] == '_' ? 2 : 1) {
        number->overflow |= __builtin_mul_overflow(number->digits, 10, &number->digits);
        number->overflow |= __builtin_add_overflow(number->digits, *text - '0', &number->digits);
        number->overflow |= __builtin_mul_overflow(number->scale, scale_step, &number->scale);
    }
    return text;
}

/* Returns what follows the number. */
static const char *read_decimal(const char *text, struct decimal *number)
{
    *number = (struct decimal){.scale = 1};
    text = read_digits(text, number, 1);
    if (text[0] == '.' && isdigit((unsigned char)text[1]))
        text = read_digits(text + 1, number, 10);
    return text;
}

/* 1,000 and 1.000 are each a thousand in one country and one in the next. */
static bool is_ambiguous(const struct decimal *number, const char *rest)
{
    bool grouped = rest[0] != '\0' && strchr(",.' ", rest[0]) && isdigit((unsigned char)rest[1]);
    return grouped || (number->scale == 1000 && number->digits >= 1000);
}

/* 0 for a name that is no unit. */
static int64_t factor_of(enum quantity_kind kind, const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(kinds[kind].units); i++) {
        const struct unit *unit = &kinds[kind].units[i];
        for (size_t n = 0; n < ARRAY_SIZE(unit->names) && unit->names[n] != NULL; n++)
            if (strcasecmp(unit->names[n], name) == 0)
                return unit->factor;
    }
    return 0;
}

bool quantity_parse(const char *name, const char *text, struct quantity_range range, int64_t *value,
                    struct error *error)
{
    const char *start = text + (text[0] == '-' || text[0] == '+');
    struct decimal number;
    const char *rest = read_decimal(start, &number);
    if (rest != start && is_ambiguous(&number, rest))
        return error_set(error, STATUS_INVALID,
                         "%s: \"%.40s\" can be read in two ways; write a thousand as 1000 or "
                         "1_000, and one and a half as 1.5",
                         name, text);

    int64_t factor = factor_of(range.kind, rest + strspn(rest, " \t"));
    int64_t scaled;
    number.overflow |= __builtin_mul_overflow(number.digits, factor, &scaled);
    if (rest == start || factor == 0 || (!number.overflow && scaled % number.scale != 0))
        return error_set(error, STATUS_INVALID, "%s: \"%.40s\" is not %s", name, text,
                         kinds[range.kind].expected);

    int64_t result = number.overflow || text[0] == '-' ? -1 : scaled / number.scale;
    if (result < range.min || result > range.max)
        return error_set(error, STATUS_INVALID, "%s: \"%.40s\" is outside the range %s to %s", name,
                         text, quantity_format(range.kind, range.min).text,
                         quantity_format(range.kind, range.max).text);
    *value = result;
    return true;
}

struct quantity_text quantity_format(enum quantity_kind kind, int64_t value)
{
    const struct unit *unit = kinds[kind].units;
    while (unit->factor > 1 && (kind == QUANTITY_COUNT || value == 0 || value % unit->factor != 0))
        unit++;
    struct quantity_text result;
    snprintf(result.text, sizeof result.text, "%" PRId64 "%s", value / unit->factor,
             unit->names[0]);
    return result;
}

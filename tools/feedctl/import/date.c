#include "feedctl/import/date.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "feed/id.h"

/* As seconds this is in the year 5138 and as milliseconds in 1973, so no real date is in doubt. */
#define SECONDS_END INT64_C(100000000000)
#define YEAR_10000_MS INT64_C(253402300800000)

struct scan {
    const char *at;
    const char *end;
};

static bool at_digit(const struct scan *scan)
{
    return scan->at < scan->end && isdigit((unsigned char)*scan->at);
}

static bool skip(struct scan *scan, const char *word)
{
    size_t size = strlen(word);
    if ((size_t)(scan->end - scan->at) < size || strncasecmp(scan->at, word, size) != 0)
        return false;
    scan->at += size;
    return true;
}

static bool scan_digits(struct scan *scan, int count, int max, int *value)
{
    for (*value = 0; count > 0 && at_digit(scan); count--)
        *value = *value * 10 + (*scan->at++ - '0');
    return count == 0 && *value <= max;
}

/* The thousandths of a fraction, if there is one. */
static bool scan_fraction(struct scan *scan, int *thousandths)
{
    *thousandths = 0;
    if (!skip(scan, "."))
        return true;
    bool any = at_digit(scan);
    for (int weight = 100; at_digit(scan); weight /= 10)
        *thousandths += (*scan->at++ - '0') * weight;
    return any;
}

static bool scan_day(struct scan *scan, int64_t *seconds)
{
    int year, month, day;
    if (!scan_digits(scan, 4, 9999, &year) || !skip(scan, "-") ||
        !scan_digits(scan, 2, 12, &month) || !skip(scan, "-") || !scan_digits(scan, 2, 31, &day))
        return false;
    struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    *seconds = timegm(&date);
    return date.tm_mon == month - 1; /* timegm() turns 30 February into a day of March */
}

static bool scan_time(struct scan *scan, int *ms)
{
    int hour, minute, second = 0, thousandths = 0;
    if (!scan_digits(scan, 2, 23, &hour) || !skip(scan, ":") || !scan_digits(scan, 2, 59, &minute))
        return false;
    if (skip(scan, ":") &&
        !(scan_digits(scan, 2, 60, &second) && scan_fraction(scan, &thousandths)))
        return false;
    *ms = ((hour * 60 + minute) * 60 + second) * 1000 + thousandths;
    return true;
}

/* Nothing, Z, UTC, +05, +0530, +05:30 or +05:30:15. Other names of zones mean several things. */
static bool scan_offset(struct scan *scan, int *seconds)
{
    *seconds = 0;
    skip(scan, " ");
    int sign = skip(scan, "+") ? 1 : skip(scan, "-") ? -1 : 0;
    if (sign == 0)
        return scan->at == scan->end || skip(scan, "Z") || skip(scan, "UTC") || skip(scan, "GMT");

    int hour, minute = 0, second = 0;
    if (!scan_digits(scan, 2, 23, &hour))
        return false;
    if ((skip(scan, ":") || at_digit(scan)) && !scan_digits(scan, 2, 59, &minute))
        return false;
    if (skip(scan, ":") && !scan_digits(scan, 2, 59, &second))
        return false;
    *seconds = sign * ((hour * 60 + minute) * 60 + second);
    return true;
}

static bool parse_calendar(struct scan scan, int64_t *unix_ms)
{
    int64_t day;
    int ms = 0, offset = 0;
    if (!scan_day(&scan, &day))
        return false;
    if ((skip(&scan, "T") || skip(&scan, " ")) &&
        !(scan_time(&scan, &ms) && scan_offset(&scan, &offset)))
        return false;
    *unix_ms = (day - offset) * 1000 + ms;
    return scan.at == scan.end;
}

static bool parse_number(struct scan scan, int64_t *unix_ms)
{
    const char *digits = scan.at;
    while (at_digit(&scan))
        scan.at++;
    int64_t whole;
    int thousandths;
    if (!id_parse(digits, (size_t)(scan.at - digits), &whole) ||
        !scan_fraction(&scan, &thousandths))
        return false;
    *unix_ms = whole < SECONDS_END ? whole * 1000 + thousandths : whole;
    bool calendar_digits = whole / INT64_C(1000000000000) == 20; /* as in 20240102030405 */
    return scan.at == scan.end && !calendar_digits;
}

bool date_parse(const char *field, const char *text, size_t size, int64_t *unix_ms,
                struct error *error)
{
    struct scan scan = {text, text + size};
    while (skip(&scan, " "))
        continue;
    while (scan.end > scan.at && scan.end[-1] == ' ')
        scan.end--;

    const char *fault = NULL;
    if (!parse_calendar(scan, unix_ms) && !parse_number(scan, unix_ms))
        fault = "is not a date such as 2024-01-31T15:04:05+01:00, or Unix seconds or milliseconds";
    else if (*unix_ms < ID_EPOCH_MS)
        fault = "is before 2000";
    else if (*unix_ms >= YEAR_10000_MS)
        fault = "is after 9999; a number must be in seconds or milliseconds";
    if (fault != NULL)
        return error_set(error, STATUS_INVALID, "%s \"%.*s\" %s", field,
                         (int)(size < 60 ? size : 60), text, fault);
    return true;
}

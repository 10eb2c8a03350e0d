#include "base/timestamp.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

struct timestamp timestamp_format(int64_t unix_ms)
{
    struct timestamp timestamp;
    time_t seconds = unix_ms / 1000;
    struct tm utc;
    size_t size =
        strftime(timestamp.text, sizeof timestamp.text, "%FT%T", gmtime_r(&seconds, &utc));
    snprintf(timestamp.text + size, sizeof timestamp.text - size, ".%03dZ", (int)(unix_ms % 1000));
    return timestamp;
}

bool timestamp_parse(const char *text, int64_t *unix_ms)
{
    struct tm given = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &given);
    if (rest == NULL || strspn(rest, "Tt ") != 1 ||
        (rest = strptime(rest + 1, "%H:%M:%S", &given)) == NULL)
        return false;
    int64_t ms = 0;
    if (rest[0] == '.' && isdigit((unsigned char)rest[1]))
        for (int64_t worth = 100; isdigit((unsigned char)*++rest); worth /= 10)
            ms += (*rest - '0') * worth;
    rest = strptime(rest, "%z", &given);
    int64_t offset = given.tm_gmtoff;
    int day = given.tm_mday; /* timegm() would make 30 February a day in March */
    *unix_ms = (timegm(&given) - offset) * 1000 + ms;
    return rest != NULL && *rest == '\0' && given.tm_mday == day;
}

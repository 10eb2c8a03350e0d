#include "base/timestamp.h"

#include <stdio.h>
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

#include "health.h"

#include <sys/param.h>

void lio_health_set_up(struct lio_health *health)
{
    bool changed = !health->up;
    health->up = true;
    health->down = false;
    health->retry_ms = 0;
    if (changed && health->on_state != NULL)
        health->on_state(health->context, NULL);
}

void lio_health_set_down(struct lio_health *health, const char *cause)
{
    bool changed = !health->down;
    health->up = false;
    health->down = true;
    lio_cause_copy(health->cause, cause);
    if (changed && health->on_state != NULL)
        health->on_state(health->context, health->cause);
}

uint64_t lio_health_back_off(struct lio_health *health)
{
    health->retry_ms = MIN(MAX(health->retry_ms * 2, LIO_RETRY_MIN_MS), LIO_RETRY_MAX_MS);
    return health->retry_ms;
}

static bool is_utf8_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

void lio_cause_copy(char cause[LIO_CAUSE_SIZE], const char *text)
{
    size_t size = 0;
    for (; *text != '\0' && size < LIO_CAUSE_SIZE - 1; text++) {
        if ((unsigned char)*text > ' ' && *text != '\x7f')
            cause[size++] = *text;
        else if (size > 0 && cause[size - 1] != ' ')
            cause[size++] = ' ';
    }
    for (; size > 0 && is_utf8_continuation(*text); text--)
        size--;
    if (size > 0 && cause[size - 1] == ' ')
        size--;
    cause[size] = '\0';
}

#include "base/part.h"

static const struct part *const none[] = {NULL};
static const struct part *const *registered = none;

void parts_register(const struct part *const *parts)
{
    registered = parts;
}

const struct part *part_after(const struct part *part)
{
    const struct part *const *at = registered;
    while (part != NULL && *at++ != part)
        continue;
    return *at;
}

bool part_is_on(const struct part *part, const struct settings *settings)
{
    return part->is_on == NULL || part->is_on(settings);
}

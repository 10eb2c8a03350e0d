#include "base/part.h"

#include "base/buf.h"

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

bool parts_check_settings(struct settings *settings, const char *path, struct buf *mistakes)
{
    size_t before = mistakes->size;
    PARTS_FOREACH (part)
        if (part->check_settings != NULL)
            part->check_settings(settings, path, mistakes);
    return mistakes->size == before;
}

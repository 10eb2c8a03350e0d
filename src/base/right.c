#include "base/right.h"

#include <string.h>
#include <strings.h>

#include "base/mem.h"

static const char *const names[] = {"read", "write", "moderate", "administer"};

const char *right_name(unsigned rights)
{
    return names[ffs((int)rights) - 1];
}

unsigned right_of(const char *word, size_t size)
{
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        if (strlen(names[i]) == size && strncasecmp(names[i], word, size) == 0)
            return 1U << i;
    return 0;
}

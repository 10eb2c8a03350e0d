#include "feed/scope.h"

#include <string.h>
#include <strings.h>

#include "base/mem.h"

static const char *const names[] = {"read",     "react",   "graph", "post",
                                    "moderate", "message", "files", "links"};

static unsigned scope_of(const char *word, size_t size)
{
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        if (strlen(names[i]) == size && memcmp(names[i], word, size) == 0)
            return 1U << i;
    return 0;
}

bool scope_parse(const char *list, unsigned *scopes)
{
    bool all_known = true;
    *scopes = 0;
    for (list += strspn(list, " ,"); *list != '\0'; list += strspn(list, " ,")) {
        size_t size = strcspn(list, " ,");
        unsigned scope = scope_of(list, size);
        all_known = all_known && scope != 0;
        *scopes |= scope;
        list += size;
    }
    return all_known;
}

const char *scope_name(enum scope scope)
{
    return names[ffs((int)scope) - 1];
}

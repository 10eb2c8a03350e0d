#include "feed/role.h"

#include <stddef.h>
#include <strings.h>

static const char *const names[] = {NULL, "member", "moderator", "banned", "requested"};

const char *role_name(enum role role)
{
    return names[role];
}

bool role_parse(const char *name, enum role last, enum role *role, struct error *error)
{
    for (*role = ROLE_MEMBER; name != NULL && *role <= last; ++*role)
        if (strcasecmp(name, names[*role]) == 0)
            return true;
    return error_set(error, STATUS_INVALID, "role must be member, moderator%s",
                     last == ROLE_BANNED ? " or banned" : ", banned or requested");
}

#include "store/pg/conninfo.h"

#include <libpq-fe.h>
#include <string.h>

const char *conninfo_choose(const struct settings *settings, const char *name, const char *stored,
                            struct error *error)
{
    for (size_t i = 0; i < settings->servers.count; i++)
        if (strcmp(settings->servers.items[i].name, name) == 0)
            return settings->servers.items[i].conninfo;
    if (stored == NULL)
        error_format(error, STATUS_INVALID, "the shard map names %s, which [servers] lacks", name);
    return stored;
}

/* libpq ends a URL's password at the first @ or /. It would take the rest for a host, a port or a
 * database, and quote those whenever it fails to connect. */
static bool spills_password(const char *conninfo)
{
    const char *scheme_end = conninfo + strcspn(conninfo, ":= ");
    if (strncmp(scheme_end, "://", strlen("://")) != 0)
        return false;
    const char *login = scheme_end + strlen("://");
    const char *rest = login + strcspn(login, "@/");
    rest += *rest == '@';
    return memchr(rest, '@', strcspn(rest, "?")) != NULL;
}

/* libpq's own message is not passed on, since it can quote a password. */
bool conninfo_check(const char *key, const char *conninfo, struct error *error)
{
    PQconninfoOption *options = PQconninfoParse(conninfo, NULL);
    bool valid = options != NULL && !spills_password(conninfo);
    PQconninfoFree(options);
    return valid ||
           error_set(error, STATUS_INVALID,
                     "%s is not a libpq connection string, such as \"host=db1 dbname=feedd\" or "
                     "\"postgresql://db1/feedd\"; check its keywords, quote a value with spaces, "
                     "and in a URL's password write @ as %%40 and / as %%2F",
                     key);
}

bool conninfo_check_all(const struct settings *settings, const char *path, struct buf *mistakes)
{
    size_t before = mistakes->size;
    for (size_t i = 0; i < settings->servers.count; i++) {
        struct buf key = {0};
        struct error error;
        buf_printf(&key, "servers.%s", settings->servers.items[i].name);
        if (!conninfo_check(key.data, settings->servers.items[i].conninfo, &error)) {
            int line = settings_line(settings, key.data);
            if (line > 0)
                buf_printf(mistakes, "%s:%d: ", ERROR(STATUS_INVALID, "%s", path)->detail, line);
            buf_printf(mistakes, "%s\n", error.detail);
        }
        buf_fini(&key);
    }
    return mistakes->size == before;
}

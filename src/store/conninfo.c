#include "store/conninfo.h"

#include <libpq-fe.h>
#include <string.h>

/* libpq's own message is not passed on, since it can quote a password. */
static void add_mistake(const struct settings *settings, const char *path, const char *name,
                        struct buf *mistakes)
{
    struct buf key = {0};
    buf_printf(&key, "servers.%s", name);
    int line = settings_line(settings, key.data);
    if (line > 0)
        buf_printf(mistakes, "%s:%d: ", ERROR(STATUS_INVALID, "%s", path)->detail, line);
    buf_printf(mistakes,
               "%s is not a libpq connection string, such as \"host=db1 dbname=feedd\" or "
               "\"postgresql://db1/feedd\"; check its keywords, quote a value with spaces, "
               "and in a URL's password write @ as %%40 and / as %%2F\n",
               key.data);
    buf_fini(&key);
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

bool conninfo_check_all(const struct settings *settings, const char *path, struct buf *mistakes)
{
    size_t before = mistakes->size;
    for (size_t i = 0; i < settings->servers.count; i++) {
        PQconninfoOption *options = PQconninfoParse(settings->servers.items[i].conninfo, NULL);
        if (options == NULL || spills_password(settings->servers.items[i].conninfo))
            add_mistake(settings, path, settings->servers.items[i].name, mistakes);
        PQconninfoFree(options);
    }
    return mistakes->size == before;
}

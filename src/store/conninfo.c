#include "store/conninfo.h"

#include <libpq-fe.h>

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
               "\"postgresql://db1/feedd\"; check its keywords, and quote a value with spaces\n",
               key.data);
    buf_fini(&key);
}

bool conninfo_check_all(const struct settings *settings, const char *path, struct buf *mistakes)
{
    size_t before = mistakes->size;
    for (size_t i = 0; i < settings->servers.count; i++) {
        PQconninfoOption *options = PQconninfoParse(settings->servers.items[i].conninfo, NULL);
        if (options == NULL)
            add_mistake(settings, path, settings->servers.items[i].name, mistakes);
        PQconninfoFree(options);
    }
    return mistakes->size == before;
}

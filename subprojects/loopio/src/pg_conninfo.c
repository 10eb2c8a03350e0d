#include "pg_conninfo.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "mem.h"

enum {
    OPTIONS_MAX = 96
};

/* libpq would take the rest of such a password for the host or database, and name it in errors. */
static bool is_uri_with_stray_at_sign(const char *conninfo)
{
    if (strncmp(conninfo, "postgres", strlen("postgres")) != 0 || strstr(conninfo, "://") == NULL)
        return false;
    const char *rest = strpbrk(strstr(conninfo, "://") + strlen("://"), "@/");
    return rest != NULL && memchr(rest + 1, '@', strcspn(rest + 1, "?")) != NULL;
}

static int count_items(const char *list)
{
    int count = 1;
    for (; (list = strchr(list, ',')) != NULL; list++)
        count++;
    return count;
}

static bool names_hosts(const PQconninfoOption *option)
{
    return option->val != NULL &&
           (strcmp(option->keyword, "host") == 0 || strcmp(option->keyword, "hostaddr") == 0);
}

static int count_hosts(const PQconninfoOption *options)
{
    for (; options != NULL && options->keyword != NULL; options++)
        if (names_hosts(options))
            return count_items(options->val);
    return 1;
}

int lio_pg_count_hosts(const char *conninfo)
{
    PQconninfoOption *options = PQconninfoParse(conninfo, NULL);
    int count = count_hosts(options);
    PQconninfoFree(options);
    return count;
}

/* Cuts one item out of the list. A list of another length is left for libpq to judge. */
static const char *pick(char *list, int item, int count)
{
    if (count_items(list) != count)
        return list;
    for (; item > 0; item--)
        strsep(&list, ",");
    return strsep(&list, ",");
}

PGconn *lio_pg_start_host(const char *conninfo, int host)
{
    PQconninfoOption *options = PQconninfoParse(conninfo, NULL);
    if (options == NULL || is_uri_with_stray_at_sign(conninfo)) {
        PQconninfoFree(options);
        return NULL;
    }
    int hosts = count_hosts(options);
    const char *keys[OPTIONS_MAX] = {"fallback_application_name", "target_session_attrs"};
    const char *values[OPTIONS_MAX] = {program_invocation_short_name, "primary"};
    size_t count = 2;
    for (PQconninfoOption *option = options; option->keyword != NULL && count < OPTIONS_MAX - 2;
         option++) {
        if (option->val == NULL)
            continue;
        bool is_list = names_hosts(option) || strcmp(option->keyword, "port") == 0;
        keys[count] = option->keyword;
        values[count++] = is_list ? pick(option->val, host, hosts) : option->val;
    }
    keys[count] = "client_encoding";
    values[count] = "UTF8";
    PGconn *pg = lio_check(PQconnectStartParams(keys, values, false));
    PQconninfoFree(options);
    return pg;
}

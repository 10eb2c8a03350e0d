#include "feed/web_address.h"

#include <string.h>

bool base_url_settle(char *url)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~:/[]%";
    for (size_t size = strlen(url); size > 0 && url[size - 1] == '/';)
        url[--size] = '\0';
    const char *host = strncmp(url, "https://", 8) == 0  ? url + 8
                       : strncmp(url, "http://", 7) == 0 ? url + 7
                                                         : "/";
    return host[0] != '/' && host[0] != ':' && url[strspn(url, allowed)] == '\0';
}

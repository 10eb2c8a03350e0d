/*
 * Preloaded, it sends a process's connections to other ports, as REROUTE=" FROM>TO FROM>TO" says.
 * So each pair of parts can have a relay of its own, even where servers announce their addresses.
 */
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Under another name in C, since the header's own declaration has a type that is not portable. */
int rerouted_connect(int fd, const struct sockaddr *address, socklen_t size) __asm__("connect");

int rerouted_connect(int fd, const struct sockaddr *address, socklen_t size)
{
    const char *routes = getenv("REROUTE");
    if (routes == NULL || address->sa_family != AF_INET)
        return (int)syscall(SYS_connect, fd, address, size);

    struct sockaddr_in target;
    char sought[sizeof " 65535>"];
    memcpy(&target, address, sizeof target);
    snprintf(sought, sizeof sought, " %u>", ntohs(target.sin_port));
    const char *route = strstr(routes, sought);
    if (route != NULL)
        target.sin_port = htons((uint16_t)strtol(route + strlen(sought), NULL, 10));
    return (int)syscall(SYS_connect, fd, &target, sizeof target);
}

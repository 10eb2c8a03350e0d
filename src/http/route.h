/* A row of a route table. dispatch.c checks all that the row states before the handler runs. */
#pragma once

#include "feed/scope.h"
#include "http/request.h"

enum port {
    PORT_API = 1 << 0,
    PORT_ADMIN = 1 << 1,
};

enum callers {
    ANYONE,      /* no token */
    USER_OR_APP, /* a JWT, or a server key with or without ?user= */
    USER,        /* a JWT, or a server key with ?user= */
    APP,         /* a server key without ?user= */
    MODERATOR,   /* one who moderates all, or a user whose role in a group the handler checks */
};

enum route_flag {
    ROUTE_STREAMS = 1 << 0, /* it takes ?access_token= */
    ROUTE_POSTS = 1 << 1,   /* it is refused while delivery is too far behind */
    ROUTE_SHEDS = 1 << 2,   /* it reads a timeline, and is refused while too many do */
    ROUTE_ERASES = 1 << 3,  /* a key needs the right to administer */
    ROUTE_ALSO_MODERATES =
        1 << 4,            /* one who only moderates gets in too; see request_check_usual() */
    ROUTE_LARGE = 1 << 5,  /* its body may have LARGE_BODY_MAX */
    ROUTE_STORES = 1 << 6, /* it limits its own work, which must not count as slow writes */
    ROUTE_SIGNED = 1 << 7, /* with ?signature= it takes no token, and its handler checks that */
};

struct route {
    const char *method;
    const char *path; /* {} stands for any one segment */
    unsigned ports;
    enum callers callers;
    enum scope scope;
    const char *parameters; /* see target_check_parameters() */
    handler_fn *handle;
    int variant; /* for a handler that several routes share */
    unsigned flags;
};

/* The parameters that many routes share. */
#define READS "user viewer"
#define PAGES READS " limit cursor since exclude with order"
#define LISTS READS " limit cursor with"
#define OWN_PAGES "user limit cursor since exclude with order"
#define OWN_LISTS "user limit cursor with"

/* The route table, and the checks that stand between a request and its handler. */
#pragma once

#include "http/request.h"

enum port {
    PORT_API = 1 << 0,
    PORT_ADMIN = 1 << 1,
};

/* Finds the route, admits the caller and runs the handler. */
bool routes_dispatch(enum port port, struct request *request, struct error *error);

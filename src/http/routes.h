/* The core's routes, and their description in OpenAPI. */
#pragma once

#include "http/route.h"

extern const struct route core_routes[];
extern const char core_openapi[];

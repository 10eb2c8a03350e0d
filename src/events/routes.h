#pragma once

#include "http/route.h"

extern const struct route events_routes[];

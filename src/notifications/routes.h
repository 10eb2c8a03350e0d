#pragma once

#include "http/route.h"

extern const struct route notifications_routes[];

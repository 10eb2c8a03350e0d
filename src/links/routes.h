#pragma once

#include "http/route.h"

extern const struct route links_routes[];

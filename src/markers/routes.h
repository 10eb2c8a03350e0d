#pragma once

#include "http/route.h"

extern const struct route markers_routes[];

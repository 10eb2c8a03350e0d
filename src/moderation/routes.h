#pragma once

#include "http/route.h"

extern const struct route moderation_routes[];

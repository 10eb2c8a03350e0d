#pragma once

#include "service/stream/event_source.h"

/* Every stream has the first, which sends nothing and shows that its user is there. */
extern const struct event_source life_source;
extern const struct event_source presence_source;

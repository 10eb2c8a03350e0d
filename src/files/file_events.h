/* GET /feed/stream?also=files. Its one event says only that GET /files?since= has news. */
#pragma once

#include "service/stream/event_source.h"

extern const struct event_source file_events;

/* GET /feed/stream?watch=IDS: what becomes of the posts that a client has on its screen. */
#pragma once

#include "service/stream/event_source.h"

extern const struct event_source watch_events;

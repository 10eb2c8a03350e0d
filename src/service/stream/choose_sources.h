/* Which sources of events a stream has. */
#pragma once

#include "service/stream/event_source.h"

enum {
    STREAM_SOURCES_MAX = 10
};

/* Lists the sources of a stream, and a NULL after them. False if `also` has an unknown name. */
bool event_sources_choose(const struct settings *settings, const struct stream_request *request,
                          const struct event_source *sources[STREAM_SOURCES_MAX + 1],
                          struct error *error);

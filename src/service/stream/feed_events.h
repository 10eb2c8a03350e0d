/* The events that every stream has: the posts of its feed, and their edits and deletions. */
#pragma once

#include "service/stream/event_source.h"

extern const struct event_source feed_events;

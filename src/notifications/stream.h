#pragma once

#include "service/stream/event_source.h"

extern const struct event_source notification_source;

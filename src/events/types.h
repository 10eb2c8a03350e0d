/* The types of events. Each is a kind of act, under a name for the app. */
#pragma once

#include "base/status.h"
#include "feed/act.h"

enum event_shape {
    SHAPE_POST,    /* its data is the post */
    SHAPE_ON_POST, /* something was done to a post, which its data names with the author */
    SHAPE_ON_USER,
};

struct event_type {
    const char *name;
    enum event_shape shape;
    const char *actor_field;
    const char *other_field; /* NULL if it has no other user */
};

/* Its name is NULL if that kind makes no event. */
const struct event_type *event_type_of(int64_t kind);

/* Reads the setting events.types, which may be NULL, as a set of kinds. */
bool event_types_parse(const char *list, int64_t *kinds, struct error *error);

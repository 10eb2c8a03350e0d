/* A marker in exports and imports: the field "last_read" of its user's record. */
#pragma once

#include "store/data/user_field.h"

extern const struct user_field markers_user_fields[];

/* Roles in exports, imports and erasures. */
#pragma once

#include "service/worker/eraser.h"
#include "store/data/user_field.h"

extern const struct user_field group_user_fields[];
extern const struct erasure_task group_erasures[];

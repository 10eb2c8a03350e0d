/*
 * What exports, imports and erasures have of notifications. The built-in types are left out of an
 * export, since they only repeat what other users have done.
 */
#pragma once

#include "service/read/export.h"
#include "service/worker/eraser.h"
#include "store/data/user_field.h"

extern const struct user_field notification_user_fields[];
extern const struct export_section notification_exports[];
extern const struct erasure_task notification_erasures[];

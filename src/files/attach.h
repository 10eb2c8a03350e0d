#pragma once

#include "service/write/post_field.h"

extern const struct post_field attachment_fields[];

/* The build defines PARTS as PART(core) PART(markers) and so on, from src/meson.build. */
#include "base/part.h"

#define PART(name) extern const struct part name##_part;
PARTS
#undef PART

#define PART(name) &name##_part,
const struct part *const built_parts[] = {PARTS NULL};

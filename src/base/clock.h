#pragma once

#include <stdint.h>

/* Milliseconds since 1970. It can jump, so it never measures a duration. */
int64_t clock_wall_ms(void);

/* Microseconds from an arbitrary start. It never goes back, and all threads share it. */
int64_t clock_steady_us(void);

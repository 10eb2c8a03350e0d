/* cmocka, the headers that it needs before it, and a seeded source of numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* From 0 to `bound` - 1, and the same on every run. */
static inline int64_t below(int64_t bound)
{
    static unsigned short seed[3] = {1, 2, 3};
    return nrand48(seed) % bound;
}

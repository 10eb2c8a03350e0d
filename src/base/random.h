#pragma once

#include <sodium.h>
#include <stdint.h>

static inline int64_t random_positive(void)
{
    int64_t number;
    randombytes_buf(&number, sizeof number);
    return (number & INT64_MAX) | 1;
}

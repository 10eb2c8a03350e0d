#include "redis_slot.h"

#include <string.h>

/* CRC-16/XMODEM. */
static uint16_t crc16(const unsigned char *bytes, size_t size)
{
    uint16_t crc = 0;
    for (size_t i = 0; i < size; i++) {
        crc ^= (uint16_t)(bytes[i] << 8);
        for (int bit = 0; bit < 8; bit++)
            crc = (uint16_t)(crc << 1) ^ (crc & 0x8000 ? 0x1021 : 0);
    }
    return crc;
}

int lio_redis_slot(struct lio_redis_arg key)
{
    const unsigned char *start = key.data;
    const unsigned char *end = start + key.size;
    const unsigned char *open = memchr(start, '{', key.size);
    const unsigned char *close = open != NULL ? memchr(open, '}', (size_t)(end - open)) : NULL;
    if (close != NULL && close > open + 1) {
        start = open + 1;
        end = close;
    }
    return crc16(start, (size_t)(end - start)) % LIO_REDIS_SLOTS;
}

#include "base/request_id.h"

#include <ctype.h>
#include <sodium.h>
#include <stdint.h>
#include <string.h>

/* Each thread counts on from a random start, which costs less than drawing every id. */
void request_id_draw(struct request_id *id)
{
    static _Thread_local uint64_t next;
    if (next == 0)
        randombytes_buf(&next, sizeof next);
    uint64_t number = __builtin_bswap64(next++);
    sodium_bin2hex(id->text, sizeof id->text, (const unsigned char *)&number, sizeof number);
}

bool request_id_adopt(struct request_id *id, const char *text, size_t size)
{
    static const char punctuation[] = {'-', '_', '.', ':'};
    if (size == 0 || size > REQUEST_ID_MAX)
        return false;
    for (size_t i = 0; i < size; i++)
        if (!isalnum((unsigned char)text[i]) &&
            memchr(punctuation, text[i], sizeof punctuation) == NULL)
            return false;
    memcpy(id->text, text, size);
    id->text[size] = '\0';
    return true;
}

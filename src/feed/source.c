#include "feed/source.h"

#include <stdlib.h>

#include "base/buf.h"
#include "feed/phrase.h"
#include "feed/user.h"

static int64_t number_of(const uint8_t *hash_key, const char *kind, const char *name)
{
    struct buf whole = {0};
    buf_printf(&whole, "%s/%s", kind, name);
    int64_t number = user_number(hash_key, whole.data, whole.size);
    buf_fini(&whole);
    return number;
}

int64_t topic_number(const uint8_t *hash_key, const char *topic)
{
    char *folded = phrase_fold(topic);
    int64_t number = number_of(hash_key, "topic", folded);
    free(folded);
    return number;
}

int64_t group_number(const uint8_t *hash_key, const char *name)
{
    return number_of(hash_key, "group", name);
}

int64_t list_number(const uint8_t *hash_key, const char *name)
{
    return number_of(hash_key, "list", name);
}

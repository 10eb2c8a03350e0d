#include "feed/ruling.h"

#include <jansson.h>

#include "base/mem.h"
#include "base/timestamp.h"

static const char *unless_empty(const char *text)
{
    return text[0] != '\0' ? text : NULL;
}

char *ruling_to_json(const struct ruling *ruling)
{
    if (ruling == NULL)
        return NULL;
    struct timestamp until = timestamp_format(ruling->until_ms);
    json_t *object = json_pack(
        "{s:I, s:I, s:b, s:b, s:{s:s*, s:s*, s:s*, s:s*}}", "by", (json_int_t)ruling->by.number,
        "until_ms", (json_int_t)ruling->until_ms, "of_group", ruling->is_of_group, "holds",
        ruling->holds_a_change, "shown", "by", unless_empty(ruling->by.name), "key", ruling->key,
        "reason", unless_empty(ruling->reason), "until", ruling->until_ms != 0 ? until.text : NULL);
    char *text = mem_check(json_dumps(object, JSON_COMPACT));
    json_decref(object);
    return text;
}

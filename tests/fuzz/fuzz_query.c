/* A request's path and query, and the ids and user ids in them. */
#include <inttypes.h>

#include "base/buf.h"
#include "feed/id.h"
#include "feed/user.h"
#include "fuzz.h"
#include "http/target.h"

static void check_value(const char *text)
{
    struct error error;
    if (name_check("user", text, strlen(text), USER_NAME_MAX, &error))
        assert_plain_text(text, strlen(text));
    else
        assert_refusal(&error);
    int64_t id;
    if (id_parse(text, strlen(text), &id))
        assert(id >= 0 && (uintmax_t)id == strtoumax(text, NULL, 10));
}

static void add_escaped(struct buf *url, const char *before, const char *text)
{
    buf_add_string(url, before);
    for (; *text != '\0'; text++) {
        static const char hex[] = "0123456789abcdef";
        buf_add(url, (char[]){'%', hex[(uint8_t)*text >> 4], hex[*text & 15]}, 3);
    }
}

static struct buf spell_out(const struct target *target)
{
    assert(target->segment_count > 0);
    struct buf url = {0};
    for (size_t i = 0; i < target->segment_count; i++)
        add_escaped(&url, "/", target->segments[i]);
    for (size_t i = 0; i < target->parameter_count; i++) {
        add_escaped(&url, i == 0 ? "?" : "&", target->parameters[i].name);
        add_escaped(&url, "=", target->parameters[i].value);
    }
    return url;
}

/* Whatever a part holds, it stays in that part once it is escaped. */
static void check_round_trip(const struct target *target)
{
    struct buf url = spell_out(target);
    struct buf copy = spell_out(target);
    struct target again;
    if (target_parse(&again, copy.data, copy.size, &(struct error){0})) {
        struct buf same = spell_out(&again);
        assert(strcmp(same.data, url.data) == 0);
        buf_fini(&same);
    } else {
        assert(url.size > TARGET_SIZE_MAX);
    }
    buf_fini(&copy);
    buf_fini(&url);
}

static void check_target(const struct target *target)
{
    struct error error;
    if (!target_check_parameters(target, "user limit id*", &error))
        assert_refusal(&error);
    for (size_t i = 0; i < target->segment_count; i++)
        check_value(target->segments[i]);
    for (size_t i = 0; i < target->parameter_count; i++)
        check_value(target_value(target, target->parameters[i].name));
    check_round_trip(target);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = mem_copy(data, size);
    struct target target;
    struct error error;
    if (target_parse(&target, text, size, &error))
        check_target(&target);
    else
        assert_refusal(&error);
    free(text);
    return 0;
}

#include "service/stream/choose_sources.h"

#include <assert.h>

#include "base/part.h"
#include "feed/scope.h"
#include "service/stream/feed_events.h"
#include "service/stream/watch_events.h"

/* The sources of the parts that are on, one by one. */
static const struct event_source *source_at(const struct settings *settings, size_t index)
{
    PARTS_FOREACH (part)
        for (size_t i = 0;
             part->events != NULL && part_is_on(part, settings) && part->events[i] != NULL; i++)
            if (index-- == 0)
                return part->events[i];
    return NULL;
}

static void add_once(const struct event_source **sources, const struct event_source *source)
{
    size_t at = 0;
    while (sources[at] != NULL && sources[at] != source)
        at++;
    assert(at < STREAM_SOURCES_MAX);
    sources[at] = source;
}

static bool add_named(const struct settings *settings, const struct stream_request *request,
                      struct word name, const struct event_source **sources, struct error *error)
{
    bool is_known = false;
    const struct event_source *source;
    for (size_t i = 0; (source = source_at(settings, i)) != NULL; i++) {
        if (!source->is_optional || strlen(source->name) != name.size ||
            memcmp(source->name, name.text, name.size) != 0)
            continue;
        if (request->by_user_token && (source->scope & ~request->scopes))
            return error_set(error, STATUS_FORBIDDEN, "the token lacks the scope \"%s\"",
                             scope_name(source->scope));
        add_once(sources, source);
        is_known = true;
    }
    return is_known || error_set(error, STATUS_INVALID, "also: there are no events called \"%.*s\"",
                                 (int)name.size, name.text);
}

bool event_sources_choose(const struct settings *settings, const struct stream_request *request,
                          const struct event_source *sources[STREAM_SOURCES_MAX + 1],
                          struct error *error)
{
    for (size_t i = 0; i <= STREAM_SOURCES_MAX; i++)
        sources[i] = NULL;
    add_once(sources, &feed_events);
    if (request->watched->count > 0)
        add_once(sources, &watch_events);
    const struct event_source *source;
    for (size_t i = 0; (source = source_at(settings, i)) != NULL; i++)
        if (!source->is_optional)
            add_once(sources, source);

    const char *also = request->also;
    for (size_t size; also != NULL; also = also[size] == ',' ? also + size + 1 : NULL) {
        size = strcspn(also, ",");
        if (!add_named(settings, request, (struct word){also, size}, sources, error))
            return false;
    }
    return true;
}

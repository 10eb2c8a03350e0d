#include "service/stream/choose_sources.h"

#include <assert.h>

#include "base/part.h"
#include "service/stream/feed_events.h"
#include "service/stream/watch_events.h"

static const struct event_source *find_optional(const struct settings *settings, const char *name,
                                                size_t size)
{
    PARTS_FOREACH_ROW (struct event_source, source, events)
        if (source->is_optional && part_is_on(source_part, settings) &&
            strlen(source->name) == size && memcmp(source->name, name, size) == 0)
            return source;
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

bool event_sources_choose(const struct settings *settings, const struct stream_request *request,
                          const struct event_source *sources[STREAM_SOURCES_MAX + 1],
                          struct error *error)
{
    for (size_t i = 0; i <= STREAM_SOURCES_MAX; i++)
        sources[i] = NULL;
    add_once(sources, &feed_events);
    if (request->watched->count > 0)
        add_once(sources, &watch_events);
    PARTS_FOREACH_ROW (struct event_source, source, events)
        if (!source->is_optional && part_is_on(source_part, settings))
            add_once(sources, source);

    const char *also = request->also;
    for (size_t size; also != NULL; also = also[size] == ',' ? also + size + 1 : NULL) {
        size = strcspn(also, ",");
        const struct event_source *source = find_optional(settings, also, size);
        if (source == NULL)
            return error_set(error, STATUS_INVALID, "also: there are no events called \"%.*s\"",
                             (int)size, also);
        add_once(sources, source);
    }
    return true;
}

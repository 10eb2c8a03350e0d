#include "service/stream/event_source.h"

void stream_send(const struct stream_request *request, const char *name, struct buf *data)
{
    request->on_event(request->context, &(struct stream_event){.name = name, .data = data->data});
    buf_fini(data);
}

void stream_send_profiles(const struct stream_request *request, struct buf *profiles)
{
    if (profiles->size == 0)
        return;
    profiles->data[0] = '{'; /* in place of its comma */
    buf_add_string(profiles, "}");
    stream_send(request, "profiles", profiles);
}

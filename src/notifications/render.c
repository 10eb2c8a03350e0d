#include "notifications/render.h"

#include <inttypes.h>

#include "base/timestamp.h"
#include "feed/fields.h"

static const char *flag(bool value)
{
    return value ? "true" : "false";
}

void members_render(const struct member *members, size_t count, const struct people *people,
                    struct buf *out)
{
    buf_add_string(out, "\"users\":[");
    for (size_t i = 0, named = 0; i < count; i++) {
        const struct cached_account *account = people_account(people, members[i].user);
        if (account == NULL || account->name[0] == '\0')
            continue;
        buf_add_string(out, named++ > 0 ? "," : "");
        text_render(account->name, out);
    }
    buf_add_string(out, "]");
}

bool notification_render(const struct bell *bell, size_t index, struct buf *out)
{
    const struct group *group = &bell->items[index].group;
    const struct notice *notice = &bell->items[index].notice;
    const struct notification_details *details = &bell->details[index];
    const char *type = notification_type_name(group->type);
    if (type == NULL && details->app.id != group->members[0].since)
        return false;

    buf_printf(out, "{\"id\":\"%" PRId64 "\",\"type\":", group->id);
    text_render(type != NULL ? type : details->app.type_name, out);
    if (type_has_post(group->type)) {
        buf_add_string(out, ",\"post\":");
        visible_posts_open(&bell->reader.posts, details->post_index, out);
        buf_add_string(out, "}");
    }
    if (details->app.data != NULL)
        buf_printf(out, ",\"data\":%s", details->app.data);
    buf_add_string(out, ",");
    members_render(group->members, group->member_count, &bell->named, out);
    buf_printf(out, ",\"count\":%" PRId64 ",\"updated_at\":\"%s\",\"seen\":%s,\"read\":%s}",
               details->count, timestamp_format(member_time_ms(group->type, group->members)).text,
               flag(notice->position <= bell->stored.inbox.seen), flag(notice->is_read));
    return true;
}

static void add_page(const struct bell *bell, struct buf *out)
{
    buf_add_string(out, "\"notifications\":[");
    size_t start = out->size;
    for (size_t i = 0; i < bell->count; i++)
        if (notification_render(bell, i, out))
            buf_add_string(out, ",");
    out->size -= out->size > start;

    const struct buf *profiles = &bell->reader.posts.profiles;
    buf_printf(out, "]%s,\"next\":", profiles->size > 0 ? profiles->data : "");
    if (window_is_empty(&bell->walk.window)) {
        buf_add_string(out, "null");
    } else {
        buf_add_string(out, "\"");
        walk_to_next(&bell->walk, out);
        buf_add_string(out, "\"");
    }
    buf_printf(out, ",\"newer\":\"%s\",", walk_to_newer(&bell->walk).text);
}

void bell_render(const struct bell *bell, struct buf *out)
{
    buf_add_string(out, "{");
    if (bell->limit > 0)
        add_page(bell, out);
    buf_printf(out, "\"unseen\":%" PRId64 "%s}", bell->unseen,
               bell->partial ? ",\"partial\":true" : "");
}

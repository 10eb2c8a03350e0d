#include "messages/message.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <xxhash.h>

#include "base/mem.h"
#include "base/timestamp.h"
#include "feed/attachment.h"
#include "feed/fields.h"

int64_t pair_id(int64_t user, int64_t other)
{
    char both[2 * sizeof(int64_t)];
    be64_store(both, MIN(user, other));
    be64_store(both + sizeof(int64_t), MAX(user, other));
    return (int64_t)(XXH3_64bits(both, sizeof both) & (uint64_t)(PAIR_BIT - 1)) | PAIR_BIT;
}

/* It is far above any number of an app's own, so an import can tell them apart. */
int64_t group_id_from(int64_t hash)
{
    return (hash & (PAIR_BIT - 1)) | PAIR_BIT / 2;
}

static const char *const opennesses[] = {"everyone", "following", "nobody"};

bool message_settings_read(struct message_settings *settings, json_t *object, struct error *error)
{
    static const char *const fields[] = {"from", "presence", NULL};
    const char *from = json_string_value(field_get(object, "from"));
    *settings = (struct message_settings){OPENNESS_UNCHANGED, CHOICE_UNCHANGED};
    for (size_t i = 0; from != NULL && i < ARRAY_SIZE(opennesses); i++)
        if (strcmp(from, opennesses[i]) == 0)
            settings->from = (enum openness)i;
    return fields_check(object, fields, error) &&
           field_read_choice(object, "presence", &settings->shows_presence, error) &&
           (settings->from != OPENNESS_UNCHANGED || field_get(object, "from") == NULL ||
            error_set(error, STATUS_INVALID, "from must be everyone, following or nobody"));
}

json_t *message_settings_to_json(const struct message_settings *settings)
{
    return json_pack("{s:s, s:b}", "from", opennesses[MAX(settings->from, OPEN_TO_EVERYONE)],
                     "presence", settings->shows_presence != CHOICE_NO);
}

static void add_name(const char *field, const char *name, struct buf *out)
{
    if (name == NULL || name[0] == '\n')
        return;
    buf_printf(out, ",\"%s\":", field);
    text_render(name, out);
}

static void add_attachments(const struct message *message, bool with_urls, struct buf *out)
{
    json_t *list = mem_check(json_loads(message->attachments, 0, NULL));
    struct holder holder = {message->author, HOLDER_MESSAGE, message->conversation, message->seq};
    buf_add_string(out, ",");
    attachments_render(list, with_urls ? &holder : NULL, out);
    json_decref(list);
}

void message_render(const struct message *message, enum message_form form, struct buf *out)
{
    buf_printf(out, "{\"conversation\":\"%" PRId64 "\",\"seq\":%" PRId64, message->conversation,
               message->seq);
    if (message_is_deleted(message) || (form == MESSAGE_HIDDEN && message->subject == NULL)) {
        buf_add_string(out,
                       message_is_deleted(message) ? ",\"deleted\":true}" : ",\"hidden\":true}");
        return;
    }
    add_name("author", message->author_name, out);
    add_name(message->has_left ? "left" : "joined", message->subject, out);
    add_name("key", message->key, out);
    if (message->subject == NULL) {
        buf_add_string(out, ",\"text\":");
        text_render(message->text != NULL ? message->text : "", out);
        buf_printf(out, ",\"data\":%s", message->data != NULL ? message->data : "{}");
    }
    if (message->attachments != NULL)
        add_attachments(message, form == MESSAGE_SHOWN, out);
    if (message->edited_ms != 0)
        buf_printf(out, ",\"edited_at\":\"%s\"", timestamp_format(message->edited_ms).text);
    buf_printf(out, ",\"created_at\":\"%s\"}", timestamp_format(message->created_ms).text);
}

static int by_number(const void *left, const void *right)
{
    int64_t a = ((const struct user *)left)->number;
    int64_t b = ((const struct user *)right)->number;
    return (a > b) - (a < b);
}

bool members_read(const json_t *object, const uint8_t *hash_key, const struct user *creator,
                  struct user **users, size_t *count, struct error *error)
{
    const json_t *list = field_get(object, "members");
    size_t given = json_array_size(list);
    *count = 0;
    *users = mem_new_array(given + 1, sizeof **users);
    for (size_t i = 0; i < given; i++) {
        char name[USER_NAME_MAX + 1];
        if (!value_read_name(json_array_get(list, i), "members", name, USER_NAME_MAX, error) ||
            !user_init(&(*users)[i], hash_key, "members", name, strlen(name), error))
            return false;
    }
    qsort(*users, given, sizeof **users, by_number);
    for (size_t i = 0; i < given; i++)
        if ((*users)[i].number != creator->number &&
            (*count == 0 || (*users)[i].number != (*users)[*count - 1].number))
            (*users)[(*count)++] = (*users)[i];
    if (*count + (creator->number != 0) > MEMBERS_MAX)
        return error_set(error, STATUS_LIMIT, "members: a conversation has at most %d",
                         MEMBERS_MAX);
    return *count > 0 ||
           error_set(error, STATUS_INVALID, "members must be a list with some other user");
}

bool field_read_seq(const json_t *object, const char *field, int64_t *seq, struct error *error)
{
    const json_t *value = field_get(object, field);
    *seq = value != NULL ? json_integer_value(value) : -1;
    return value == NULL || (json_is_integer(value) && *seq >= 0 && *seq < PAIR_BIT) ||
           error_set(error, STATUS_INVALID, "%s must be the seq of a message", field);
}

const struct error *no_such_conversation(void)
{
    static const struct error error = {STATUS_NOT_FOUND, "no such conversation"};
    return &error;
}

const struct error *no_such_message(void)
{
    static const struct error error = {STATUS_NOT_FOUND, "no such message"};
    return &error;
}

#include "moderation/report.h"

#include <strings.h>

#include "base/mem.h"
#include "feed/fields.h"

bool report_init(struct report *report, const json_t *object, bool names_other,
                 const uint8_t *hash_key, struct error *error)
{
    bool names_user = field_get(object, "user") != NULL;
    if (names_user + (field_get(object, "post") != NULL) + names_other != 1)
        return error_set(error, STATUS_INVALID, "a report needs either post or user, or a message");
    return (names_user ? field_read_user(object, "user", hash_key, &report->user, error)
                       : post_name_read(&report->post, object, "post", hash_key, error)) &&
           field_read_text(object, "text", report->text, REPORT_TEXT_MAX, error) &&
           field_read_text(object, "reason", report->reason, REPORT_REASON_MAX, error) &&
           (report->reason[0] != '\0' ||
            error_set(error, STATUS_INVALID, "reason is missing: give a word such as spam"));
}

bool item_state_parse(const char *name, enum item_state *state, struct error *error)
{
    static const char *const names[] = {NULL, "open", "resolved", "dismissed"};
    for (*state = ITEM_OPEN; name != NULL && *state < ARRAY_SIZE(names); ++*state)
        if (strcasecmp(name, names[*state]) == 0)
            return true;
    return error_set(error, STATUS_INVALID, "state must be open, resolved or dismissed");
}

char *copy_as_evidence(const char *json)
{
    static const char *const dropped[] = {"counts", "meta", "mentions", "original"};
    json_t *post = mem_check(json_loads(json, 0, NULL));
    for (size_t i = 0; i < ARRAY_SIZE(dropped); i++)
        json_object_del(post, dropped[i]);
    json_object_del(json_object_get(post, "poll"), "votes");
    json_t *attachments = json_object_get(post, "attachments");
    for (size_t i = 0; i < json_array_size(attachments); i++) {
        json_object_del(json_array_get(attachments, i), "url");
        json_object_del(json_array_get(attachments, i), "thumbnail_url");
    }
    char *copy = mem_check(json_dumps(post, JSON_COMPACT));
    json_decref(post);
    return copy;
}

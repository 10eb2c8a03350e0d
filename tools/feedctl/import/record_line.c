#include "feedctl/import/record_line.h"

#include <assert.h>
#include <strings.h>

#include "base/mem.h"
#include "base/part.h"
#include "store/data/user_field.h"

enum {
    USER_FIELDS_MAX = 32
};

static bool check_user_fields(json_t *object, struct error *error)
{
    const char *names[USER_FIELDS_MAX + 1] = {"type", "id", "private", "state", "created_at"};
    size_t count = 0;
    while (names[count] != NULL)
        count++;
    PARTS_FOREACH_ROW (struct user_field, field, user_fields) {
        assert(count < USER_FIELDS_MAX);
        names[count++] = field->name;
        if (field_get(object, field->name) != NULL && !field->check(object, error))
            return false;
    }
    return fields_check(object, names, error);
}

static bool take_user(struct record_line *record, json_t *object, struct error *error)
{
    bool valid = check_user_fields(object, error) &&
                 field_take_user(object, "id", record->user, error) &&
                 field_read_choice(object, "private", &record->is_private, error) &&
                 field_read_state(object, &record->sets_state, &record->state, error);
    record->object = valid ? json_incref(object) : NULL;
    return valid;
}

static bool take_post(struct record_line *record, json_t *object, struct error *error)
{
    enum choice deleted;
    if (!field_read_choice(object, "deleted", &deleted, error))
        return false;
    if (deleted != CHOICE_YES)
        return post_line_take_record(&record->post, object, error);
    record->type = RECORD_DELETED_KEY;
    return post_ref_take_key(&record->target_post, object, error);
}

static bool take_relation(struct record_line *record, json_t *object, struct error *error)
{
    bool as_in_edge_lists =
        record->kind == RELATION_FOLLOWING &&
        (field_get(object, "follower") != NULL || field_get(object, "followee") != NULL);
    const char *user = as_in_edge_lists ? "follower" : "user";
    const char *target = as_in_edge_lists ? "followee" : "target";
    return field_take_user(object, user, record->user, error) &&
           field_take_user(object, target, record->target, error) &&
           fields_check(object, (const char *const[]){"type", user, target, "created_at", NULL},
                        error);
}

static bool take_like(struct record_line *record, json_t *object, struct error *error)
{
    static const char *const with_post[] = {"type", "user", "post", "created_at", NULL};
    static const char *const with_key[] = {"type", "user", "author", "key", "created_at", NULL};
    if (!field_take_user(object, "user", record->user, error))
        return false;
    if (field_get(object, "key") != NULL)
        return fields_check(object, with_key, error) &&
               post_ref_take_key(&record->target_post, object, error);
    return fields_check(object, with_post, error) &&
           post_ref_take(&record->target_post, object, "post", error) &&
           (post_ref_is_given(&record->target_post) ||
            error_set(error, STATUS_INVALID, "post is missing"));
}

static bool take_record(struct record_line *record, json_t *object, struct error *error)
{
    static const struct {
        const char *name;
        enum record_type type;
        enum relation_kind kind;
        bool (*take)(struct record_line *record, json_t *object, struct error *error);
    } types[] = {
        {"user", RECORD_USER, 0, take_user},
        {"post", RECORD_POST, 0, take_post},
        {"follow", RECORD_RELATION, RELATION_FOLLOWING, take_relation},
        {"mute", RECORD_RELATION, RELATION_MUTING, take_relation},
        {"block", RECORD_RELATION, RELATION_BLOCKING, take_relation},
        {"like", RECORD_LIKE, 0, take_like},
    };
    const char *name = json_string_value(json_object_get(object, "type"));
    for (size_t i = 0; name != NULL && i < ARRAY_SIZE(types); i++) {
        if (strcasecmp(name, types[i].name) == 0) {
            record->type = types[i].type;
            record->kind = types[i].kind;
            return field_take_date(object, "created_at", &record->created_ms, error) &&
                   types[i].take(record, object, error);
        }
    }
    return error_set(error, STATUS_INVALID, "type must be user, post, follow, mute, block or like");
}

bool record_line_parse(struct record_line *record, const struct line *line, struct error *error)
{
    *record = (struct record_line){0};
    json_t *object = line_parse_object(line, NULL, error);
    bool valid = object != NULL && take_record(record, object, error);
    json_decref(object);
    return valid;
}

void record_line_fini(struct record_line *record)
{
    post_line_fini(&record->post);
    json_decref(record->object);
    record->object = NULL;
}

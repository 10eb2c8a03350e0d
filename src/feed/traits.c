#include "feed/traits.h"

#include <stdlib.h>
#include <strings.h>

#include "base/mem.h"
#include "base/timestamp.h"
#include "feed/attachment.h"
#include "feed/fields.h"
#include "feed/phrase.h"
#include "feed/ruling.h"
#include "feed/source.h"

static const char *const audiences[] = {"public", "followers", "mentioned", NULL};
static const char *const reply_policies[] = {"everyone", "followers", "mentioned", "nobody", NULL};

/* That of the NULL at the end, if the value is none of the names. */
static size_t index_of(const json_t *value, const char *const *names)
{
    size_t index = 0;
    while (value != NULL && names[index] != NULL &&
           !(json_is_string(value) && strcasecmp(json_string_value(value), names[index]) == 0))
        index++;
    return index;
}

/* Reading. ------------------------------------------------------------------------------------- */

struct reading {
    const json_t *given;
    const uint8_t *hash_key;
    json_t *stored;
    json_t *shown;
    json_t *topics; /* their numbers */
    struct error *error;
};

static void add_unless_known(json_t *numbers, int64_t number, json_t *names, const char *name)
{
    for (size_t i = 0; i < json_array_size(numbers); i++)
        if (json_integer_value(json_array_get(numbers, i)) == number)
            return;
    json_array_append_new(numbers, json_integer(number));
    json_array_append_new(names, json_string(name));
}

static json_t *set_array(json_t *object, const char *field)
{
    json_t *array = json_array();
    json_object_set_new(object, field, array);
    return array;
}

static bool check_array(const json_t *array, const char *field, size_t most, struct error *error)
{
    if (array != NULL && !json_is_array(array))
        return error_set(error, STATUS_INVALID, "%s must be an array", field);
    return json_array_size(array) <= most ||
           error_set(error, STATUS_INVALID, "%s has %zu items; the limit is %zu", field,
                     json_array_size(array), most);
}

static bool read_topics(struct reading *reading)
{
    const json_t *topics = field_get(reading->given, "topics");
    if (!check_array(topics, "topics", TOPICS_MAX, reading->error))
        return false;
    json_t *names = json_array_size(topics) > 0 ? set_array(reading->shown, "topics") : NULL;
    for (size_t i = 0; i < json_array_size(topics); i++) {
        const char *topic = json_string_value(json_array_get(topics, i));
        if (topic == NULL)
            return error_set(reading->error, STATUS_INVALID, "topics must be strings");
        topic = phrase_without_hash(topic);
        if (!phrase_check("one of the topics", topic, reading->error))
            return false;
        add_unless_known(reading->topics, topic_number(reading->hash_key, topic), names, topic);
    }
    return true;
}

static bool read_mentions(struct reading *reading)
{
    const json_t *mentions = field_get(reading->given, "mentions");
    if (!check_array(mentions, "mentions", MENTIONS_MAX, reading->error))
        return false;
    if (json_array_size(mentions) == 0)
        return true;
    json_t *numbers = set_array(reading->stored, "mentions");
    json_t *names = set_array(reading->shown, "mentions");
    for (size_t i = 0; i < json_array_size(mentions); i++) {
        char name[USER_NAME_MAX + 1];
        if (!value_read_name(json_array_get(mentions, i), "one of the mentions", name,
                             USER_NAME_MAX, reading->error))
            return false;
        add_unless_known(numbers, user_number(reading->hash_key, name, strlen(name)), names, name);
    }
    return true;
}

static bool read_audience(struct reading *reading)
{
    size_t audience = index_of(field_get(reading->given, "audience"), audiences);
    if (audiences[audience] == NULL)
        return error_set(reading->error, STATUS_INVALID,
                         "audience must be public, followers or mentioned");
    if (audience != AUDIENCE_PUBLIC) {
        json_object_set_new(reading->stored, "audience", json_integer((json_int_t)audience));
        json_object_set_new(reading->shown, "audience", json_string(audiences[audience]));
    }
    return true;
}

bool traits_read_reply_policy(const json_t *object, const char **policy, struct error *error)
{
    const json_t *value = field_get(object, "reply_policy");
    *policy = value != NULL ? reply_policies[index_of(value, reply_policies)] : NULL;
    return value == NULL || *policy != NULL ||
           error_set(error, STATUS_INVALID,
                     "reply_policy must be everyone, followers, mentioned or nobody");
}

static bool read_reply_policy(struct reading *reading)
{
    const char *policy;
    if (!traits_read_reply_policy(reading->given, &policy, reading->error))
        return false;
    if (policy != NULL && policy != reply_policies[REPLIES_FROM_EVERYONE])
        json_object_set_new(reading->shown, "reply_policy", json_string(policy));
    return true;
}

static bool read_flag(struct reading *reading, const char *field)
{
    enum choice choice;
    if (!field_read_choice(reading->given, field, &choice, reading->error))
        return false;
    if (choice == CHOICE_YES) {
        json_object_set_new(reading->stored, field, json_true());
        json_object_set_new(reading->shown, field, json_true());
    }
    return true;
}

static bool read_hidden_reason(struct reading *reading)
{
    char reason[REASON_MAX + 1];
    if (!field_read_text(reading->given, "hidden_reason", reason, REASON_MAX, reading->error))
        return false;
    if (reason[0] != '\0' && json_is_true(field_get(reading->given, "hidden")))
        json_object_set_new(reading->shown, "hidden_reason", json_string(reason));
    return true;
}

static bool read_group(struct reading *reading)
{
    char name[USER_NAME_MAX + 1];
    if (field_get(reading->given, "group") == NULL)
        return true;
    if (!field_read_name(reading->given, "group", name, USER_NAME_MAX, reading->error))
        return false;
    json_object_set_new(reading->stored, "group",
                        json_integer(group_number(reading->hash_key, name)));
    json_object_set_new(reading->shown, "group", json_string(name));
    return true;
}

static bool read_time(struct reading *reading, const json_t *given, const char *field,
                      json_t *shown, const char *stored_field)
{
    int64_t ms;
    if (!field_read_time(given, field, &ms, reading->error))
        return false;
    if (ms != 0) {
        json_object_set_new(reading->stored, stored_field, json_integer(ms));
        json_object_set_new(shown, field, json_string(timestamp_format(ms).text));
    }
    return true;
}

static bool read_poll(struct reading *reading)
{
    static const char *const fields[] = {"options", "closes_at", NULL};
    json_t *poll = field_get(reading->given, "poll");
    if (poll == NULL)
        return true;
    if (!fields_check(poll, fields, reading->error))
        return error_prefix(reading->error, "poll: ");
    json_t *options = field_get(poll, "options");
    size_t count = json_array_size(options);
    if (count < 2 || count > POLL_OPTIONS_MAX)
        return error_set(reading->error, STATUS_INVALID, "poll: options must be 2 to %d texts",
                         POLL_OPTIONS_MAX);
    for (size_t i = 0; i < count; i++) {
        size_t size = json_string_length(json_array_get(options, i));
        if (size == 0 || size > POLL_OPTION_SIZE_MAX)
            return error_set(reading->error, STATUS_INVALID,
                             "poll: option %zu must be a text of 1 to %d bytes", i,
                             POLL_OPTION_SIZE_MAX);
    }
    json_t *shown = json_pack("{s:O}", "options", options);
    json_object_set_new(reading->shown, "poll", shown);
    json_object_set_new(reading->stored, "options", json_integer((json_int_t)count));
    return read_time(reading, poll, "closes_at", shown, "closes_ms");
}

/* Parts complete these two; see service/write/post_field.h. */
static bool read_lists_of_parts(struct reading *reading)
{
    json_t *attachments = field_get(reading->given, "attachments");
    json_t *links = field_get(reading->given, "links");
    if (!attachments_check(attachments, reading->error) ||
        !check_array(links, "links", LINKS_MAX, reading->error))
        return false;
    if (json_array_size(attachments) > 0)
        json_object_set(reading->shown, "attachments", attachments);
    if (json_array_size(links) > 0)
        json_object_set(reading->shown, "links", links);
    return true;
}

/* Topics reach their feeds only from a post that can be public. */
static bool add_sources(struct reading *reading)
{
    json_t *stored = reading->stored;
    int64_t group = json_integer_value(json_object_get(stored, "group"));
    bool is_comment = json_object_get(stored, "comment") != NULL;
    bool has_audience = json_object_get(stored, "audience") != NULL;
    if (has_audience && (group != 0 || is_comment))
        return error_set(reading->error, STATUS_INVALID, "audience cannot be set on %s",
                         group != 0 ? "a post in a group" : "a comment, which has its thread's");
    if (group != 0)
        json_array_append_new(set_array(stored, "sources"),
                              json_integer(is_comment ? source_of_comments_in(group) : group));
    else if (!has_audience && !is_comment && json_array_size(reading->topics) > 0)
        json_object_set(stored, "sources", reading->topics);
    return true;
}

bool traits_read(char **stored, const json_t *object, const uint8_t *hash_key, struct error *error)
{
    struct reading reading = {object, hash_key, json_object(), json_object(), json_array(), error};
    json_object_set_new(reading.stored, "shown", reading.shown);
    bool valid = read_topics(&reading) && read_mentions(&reading) && read_audience(&reading) &&
                 read_flag(&reading, "comment") && read_flag(&reading, "detached") &&
                 read_flag(&reading, "restricted_thread") && read_group(&reading) &&
                 read_flag(&reading, "held") && read_hidden_reason(&reading) &&
                 read_reply_policy(&reading) &&
                 read_time(&reading, object, "expires_at", reading.shown, "expires_ms") &&
                 read_poll(&reading) && read_lists_of_parts(&reading) && add_sources(&reading);
    bool has_any = valid && json_object_size(reading.shown) > 0;
    *stored = has_any ? mem_check(json_dumps(reading.stored, JSON_COMPACT)) : NULL;
    json_decref(reading.topics);
    json_decref(reading.stored);
    return valid;
}

bool traits_set_group(char **stored, const char *group, const uint8_t *hash_key,
                      struct error *error)
{
    json_t *shown = *stored != NULL ? traits_shown(*stored) : json_object();
    json_object_set_new(shown, "group", json_string(group));
    free(*stored);
    bool valid = traits_read(stored, shown, hash_key, error);
    json_decref(shown);
    return valid;
}

void traits_set_held(char **stored)
{
    json_t *all = mem_check(json_loads(*stored != NULL ? *stored : "{\"shown\":{}}", 0, NULL));
    json_object_set_new(all, "held", json_true());
    json_object_set_new(json_object_get(all, "shown"), "held", json_true());
    free(*stored);
    *stored = mem_check(json_dumps(all, JSON_COMPACT));
    json_decref(all);
}

/* Using what is stored. ------------------------------------------------------------------------ */

static uint8_t copy_numbers(const json_t *array, int64_t *numbers, uint8_t most)
{
    uint8_t count = 0;
    for (; count < json_array_size(array) && count < most; count++)
        numbers[count] = json_integer_value(json_array_get(array, count));
    return count;
}

void traits_decode(struct traits *traits, const char *stored)
{
    memset(traits, 0, offsetof(struct traits, numbers));
    if (stored == NULL)
        return;
    json_t *all = mem_check(json_loads(stored, 0, NULL));
    const json_t *policy = json_object_get(json_object_get(all, "shown"), "reply_policy");
    traits->group = json_integer_value(json_object_get(all, "group"));
    traits->expires_ms = json_integer_value(json_object_get(all, "expires_ms"));
    traits->closes_ms = json_integer_value(json_object_get(all, "closes_ms"));
    traits->released = json_integer_value(json_object_get(all, "released"));
    traits->audience = (uint8_t)json_integer_value(json_object_get(all, "audience"));
    traits->reply_policy = (uint8_t)index_of(policy, reply_policies);
    traits->option_count = (uint8_t)json_integer_value(json_object_get(all, "options"));
    traits->has_attachments = json_object_get(json_object_get(all, "shown"), "attachments") != NULL;
    traits->is_comment = json_is_true(json_object_get(all, "comment"));
    traits->is_unreleased = json_is_true(json_object_get(all, "held"));
    traits->is_detached = json_is_true(json_object_get(all, "detached"));
    traits->has_restricted_thread = json_is_true(json_object_get(all, "restricted_thread"));
    traits->source_count =
        copy_numbers(json_object_get(all, "sources"), traits->numbers, TOPICS_MAX);
    traits->mention_count = copy_numbers(json_object_get(all, "mentions"),
                                         traits->numbers + traits->source_count, MENTIONS_MAX);
    json_decref(all);
}

json_t *traits_shown(const char *stored)
{
    json_t *all = stored != NULL ? json_loads(stored, 0, NULL) : NULL;
    json_t *shown = json_incref(json_object_get(all, "shown"));
    json_decref(all);
    return shown;
}

void traits_render(const char *stored, struct buf *out)
{
    static const char *const fields[] = {"held", "hidden_reason", "detached", TRAIT_FIELDS};
    json_t *shown = traits_shown(stored);
    for (size_t i = 0; shown != NULL && i < ARRAY_SIZE(fields); i++) {
        const json_t *value = json_object_get(shown, fields[i]);
        if (value == NULL)
            continue;
        buf_printf(out, ",\"%s\":", fields[i]);
        value_render(value, out);
    }
    json_decref(shown);
}

bool traits_mention(const struct traits *traits, int64_t user)
{
    for (size_t i = 0; i < traits->mention_count; i++)
        if (traits_mentions(traits)[i] == user)
            return true;
    return false;
}

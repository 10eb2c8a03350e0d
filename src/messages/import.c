/* The records "conversation" and "message", and a user's settings. They add what was never there.
 */
#include <inttypes.h>
#include <regex.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/steps.h"
#include "feed/attachment.h"
#include "feed/fields.h"
#include "feed/id.h"
#include "messages/deliver.h"
#include "messages/records.h"
#include "messages/store_users.h"

/* Settings. ------------------------------------------------------------------------------------ */

static const char field[] = "messages";

struct own_settings {
    struct stance stance;
    struct settings_change change;
    json_t *record;
    done_fn *done;
    void *context;
};

static void end_settings(void *context, const struct error *error)
{
    struct own_settings *op = context;
    const struct message_settings *settings = &op->stance.settings;
    if (op->record != NULL && error == NULL &&
        (settings->from != OPEN_TO_EVERYONE || settings->shows_presence == CHOICE_NO))
        json_object_set_new(op->record, field, message_settings_to_json(settings));
    op->done(op->context, error);
    free(op);
}

static void load_settings(struct store *store, int64_t user, json_t *record, done_fn *done,
                          void *context)
{
    struct own_settings *op = mem_new(sizeof *op);
    *op = (struct own_settings){.record = record, .done = done, .context = context};
    stance_load(store, user, 0, &op->stance, end_settings, op);
}

static bool check_settings(const json_t *record, struct error *error)
{
    return message_settings_read(&(struct message_settings){0}, field_get(record, field), error) ||
           error_prefix(error, "%s: ", field);
}

static void save_settings(struct store *store, int64_t user, const json_t *record, done_fn *done,
                          void *context)
{
    struct own_settings *op = mem_new(sizeof *op);
    *op = (struct own_settings){
        .change = {.user.number = user, .is_import = true}, .done = done, .context = context};
    message_settings_read(&op->change.settings, field_get(record, field), &(struct error){0});
    settings_commit(store, &op->change, end_settings, op);
}

const struct user_field message_user_fields[] = {
    {field, load_settings, check_settings, save_settings}, {0}};

/* Reading a record. ---------------------------------------------------------------------------- */

struct parsed {
    bool is_message;
    int64_t conversation;
    struct user *people; /* a message's author is first, and its subject or its recipient follows */
    size_t count;
    bool has_recipient;
    struct imported_conversation fields;
    struct content content;
    int64_t seq;
};

static void parsed_fini(struct parsed *parsed)
{
    free(parsed->people);
    content_fini(&parsed->content);
}

/* An id that feedd gave a group stays. Any other name stands for one that follows from it. */
static bool read_group(const json_t *record, const char *name, const uint8_t *hash_key, int64_t *id,
                       struct error *error)
{
    char text[sizeof "conversation/" + USER_NAME_MAX] = "conversation/";
    char *given = text + strlen(text);
    if (!field_read_name(record, name, given, USER_NAME_MAX, error))
        return false;
    if (!id_parse(given, strlen(given), id) || *id < PAIR_BIT / 2)
        *id = group_id_from(user_number(hash_key, text, strlen(text)));
    return true;
}

static bool read_number_of(const json_t *record, const char *name, const uint8_t *hash_key,
                           int64_t *number, struct error *error)
{
    struct user user = {0};
    bool valid =
        field_get(record, name) == NULL || field_read_user(record, name, hash_key, &user, error);
    *number = user.number;
    return valid;
}

static bool check_spans(json_t *spans, struct error *error)
{
    regex_t form;
    regcomp(&form, "^\\{(\\[[0-9]{1,18},[0-9]{0,18}\\),?)+\\}$", REG_EXTENDED | REG_NOSUB);
    bool valid = spans == NULL || json_is_object(spans);
    for (void *at = json_object_iter(spans); valid && at != NULL;
         at = json_object_iter_next(spans, at)) {
        const char *text = json_string_value(json_object_iter_value(at));
        valid = text != NULL && regexec(&form, text, 0, NULL, 0) == 0;
    }
    regfree(&form);
    return valid || error_set(error, STATUS_INVALID, "spans must be as an export has them");
}

static bool parse_conversation(struct parsed *parsed, const json_t *record, const uint8_t *hash_key,
                               struct error *error)
{
    struct imported_conversation *fields = &parsed->fields;
    enum choice is_group = CHOICE_UNCHANGED;
    if (!read_group(record, "id", hash_key, &parsed->conversation, error) ||
        !members_read(record, hash_key, &(struct user){0}, &parsed->people, &parsed->count,
                      error) ||
        !field_read_choice(record, "group", &is_group, error))
        return false;
    if (is_group == CHOICE_NO && parsed->count > 2)
        return error_set(error, STATUS_INVALID, "group is false, but there are over two members");
    if (is_group == CHOICE_NO && parsed->count == 2)
        parsed->conversation = pair_id(parsed->people[0].number, parsed->people[1].number);
    return read_number_of(record, "owner", hash_key, &fields->owner, error) &&
           read_number_of(record, "user", hash_key, &fields->reader, error) &&
           field_read_seq(record, "last_seq", &fields->last_seq, error) &&
           field_read_seq(record, "delivered", &fields->delivered, error) &&
           field_read_seq(record, "read", &fields->read, error) &&
           check_spans(field_get(record, "spans"), error) &&
           content_read_data(record, "data", ACCOUNT_DATA_MAX, &parsed->content.data, error);
}

static bool parse_message(struct parsed *parsed, const json_t *record, const uint8_t *hash_key,
                          struct error *error)
{
    const char *subject = field_get(record, "left") != NULL     ? "left"
                          : field_get(record, "joined") != NULL ? "joined"
                                                                : NULL;
    struct user *people = parsed->people = mem_new_array(2, sizeof *people);
    parsed->is_message = true;
    parsed->has_recipient = field_get(record, "to") != NULL;
    parsed->count = 1 + (parsed->has_recipient || subject != NULL);
    if (!parsed->has_recipient && field_get(record, "conversation") == NULL)
        return error_set(error, STATUS_INVALID,
                         "a message needs \"to\", or the id of a \"conversation\"");
    if (!field_read_user(record, "author", hash_key, &people[0], error) ||
        (parsed->count == 2 && !field_read_user(record, parsed->has_recipient ? "to" : subject,
                                                hash_key, &people[1], error)) ||
        !field_read_seq(record, "seq", &parsed->seq, error) ||
        !attachments_check(field_get(record, "attachments"), error) ||
        !content_init(&parsed->content, record, error))
        return false;
    if (!parsed->has_recipient)
        return read_group(record, "conversation", hash_key, &parsed->conversation, error);
    parsed->conversation = pair_id(people[0].number, people[1].number);
    return people[0].number != people[1].number ||
           error_set(error, STATUS_INVALID, "a message cannot be to its own author");
}

static bool parse(struct parsed *parsed, const json_t *record, const uint8_t *hash_key,
                  struct error *error)
{
    bool is_message = strcmp(json_string_value(field_get(record, "type")), "message") == 0;
    return (is_message ? parse_message : parse_conversation)(parsed, record, hash_key, error);
}

static bool check(const json_t *record, const uint8_t *hash_key, struct error *error)
{
    struct parsed parsed = {0};
    bool valid = parse(&parsed, record, hash_key, error);
    parsed_fini(&parsed);
    return valid;
}

/* Saving one. ---------------------------------------------------------------------------------- */

static step_fn load_people, wait_for_turn, commit, deliver, complete;
static step_fn *const steps[] = {load_people, wait_for_turn, commit, deliver, complete, NULL};

struct operation {
    struct steps steps;
    struct store *store;
    const json_t *record;
    struct parsed parsed;
    struct stance *stances;
    struct error failure;
    bool is_ready;
    STAILQ_ENTRY(operation) link;
    struct chat_commit commit;
    int *outcome;
    done_fn *done;
    void *context;
};

/* Users' servers answer in any order, but messages must be committed in that of their calls. */
static _Thread_local STAILQ_HEAD(, operation) line;

static void load_people(void *context)
{
    struct operation *op = context;
    op->stances = mem_new_array(op->parsed.count, sizeof *op->stances);
    steps_tolerate(&op->steps, &op->failure);
    for (size_t i = 0; i < op->parsed.count; i++)
        stance_load(op->store, op->parsed.people[i].number, 0, &op->stances[i], AWAIT(&op->steps));
}

static void let_the_ready_go(void *context)
{
    (void)context;
    for (struct operation *first; (first = STAILQ_FIRST(&line)) != NULL && first->is_ready;) {
        STAILQ_REMOVE_HEAD(&line, link);
        steps_wake(&first->steps);
    }
}

static void wait_for_turn(void *context)
{
    static _Thread_local struct lio_task going;
    struct operation *op = context;
    op->is_ready = true;
    steps_wait(&op->steps);
    lio_defer(store_loop(op->store), &going, let_the_ready_go, NULL);
}

/* As the routines take them, less those who are erased. */
static char *people_of(const struct operation *op)
{
    json_t *people = json_object();
    for (size_t i = 0; i < op->parsed.count; i++) {
        const struct user *user = &op->parsed.people[i];
        const char *spans =
            json_string_value(json_object_get(field_get(op->record, "spans"), user->name));
        char number[24];
        snprintf(number, sizeof number, "%" PRId64, user->number);
        if (!user_state_is_erased(op->stances[i].state))
            json_object_set_new(people, number,
                                json_pack("{s:s, s:s}", "name", user->name, "spans",
                                          spans != NULL ? spans : "{[1,)}"));
    }
    char *text = mem_check(json_dumps(people, JSON_COMPACT));
    json_decref(people);
    return text;
}

static int64_t time_in(const json_t *record, const char *name)
{
    return MIN(json_integer_value(field_get(record, name)), clock_wall_ms());
}

static void commit_message(struct operation *op, int64_t created_ms, const char *people)
{
    const struct parsed *parsed = &op->parsed;
    const struct content *content = &parsed->content;
    bool has_subject = parsed->count == 2 && !parsed->has_recipient;
    char *attachments = json_dumps(field_get(op->record, "attachments"), JSON_COMPACT);
    struct message message = {parsed->conversation,
                              MAX(parsed->seq, 0),
                              0,
                              parsed->people[0].number,
                              parsed->people[0].name,
                              created_ms,
                              time_in(op->record, "edited_at"),
                              content->key,
                              content->text,
                              content->data,
                              attachments,
                              has_subject ? parsed->people[1].name : NULL,
                              field_get(op->record, "left") != NULL};
    struct buf identity = {0};
    buf_printf(
        &identity, "%jd\n%s\n%s", (intmax_t)json_integer_value(field_get(op->record, "created_at")),
        content->data != NULL ? content->data : "", content->text != NULL ? content->text : "");
    if (user_state_is_erased(op->stances[0].state) ||
        (has_subject && user_state_is_erased(op->stances[1].state)))
        op->commit.outcome = CHAT_ERASED;
    else
        message_import(op->store, &message, (int64_t)XXH3_64bits(identity.data, identity.size),
                       parsed->has_recipient ? people : NULL, &op->commit, AWAIT(&op->steps));
    buf_fini(&identity);
    free(attachments);
}

static void commit(void *context)
{
    struct operation *op = context;
    if (steps_fail(&op->steps, error_if_any(&op->failure)))
        return;
    struct imported_conversation *fields = &op->parsed.fields;
    int64_t given_ms = time_in(op->record, "created_at");
    char *people = people_of(op);
    fields->id = op->parsed.conversation;
    fields->created_ms = given_ms != 0           ? MAX(given_ms, ID_EPOCH_MS)
                         : op->parsed.is_message ? clock_wall_ms()
                                                 : ID_EPOCH_MS;
    fields->last_seq = MAX(fields->last_seq, 0);
    fields->people = people;
    fields->data = op->parsed.content.data;
    if (op->parsed.is_message)
        commit_message(op, fields->created_ms, people);
    else
        conversation_import(op->store, fields, &op->commit, AWAIT(&op->steps));
    free(people);
}

static void deliver(void *context)
{
    struct operation *op = context;
    enum chat_outcome outcome = op->commit.outcome;
    *op->outcome = outcome == CHAT_DONE     ? WRITE_COMMITTED
                   : outcome == CHAT_ERASED ? WRITE_ERASED
                                            : WRITE_NEEDLESS;
    if (outcome == CHAT_UNKNOWN)
        steps_fail(&op->steps,
                   ERROR(STATUS_INVALID,
                         "no record of a group has that id and that author among its members; "
                         "a message in a pair needs \"to\""));
    else if (outcome == CHAT_KEY_KNOWN)
        steps_fail(&op->steps,
                   ERROR(STATUS_CONFLICT,
                         "another message has that seq; leave seq out to add this one at the end"));
    else if (outcome == CHAT_DONE)
        deliver_to_all(op->store, op->parsed.conversation, op->commit.version, AWAIT(&op->steps));
    else
        steps_finish(&op->steps);
}

static void complete(void *context)
{
    struct operation *op = context;
    outbox_complete(op->store, op->commit.version, AWAIT(&op->steps));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    parsed_fini(&op->parsed);
    free(op->stances);
    free(op);
}

static void save(struct store *store, const json_t *record, int *outcome, done_fn *done,
                 void *context)
{
    struct operation *op = mem_new(sizeof *op);
    *op = (struct operation){
        .store = store, .record = record, .outcome = outcome, .done = done, .context = context};
    parse(&op->parsed, record, store_cluster(store)->hash_key, &(struct error){0});
    if (STAILQ_EMPTY(&line))
        STAILQ_INIT(&line);
    STAILQ_INSERT_TAIL(&line, op, link);
    steps_run(&op->steps, steps, end, op);
}

const struct record_kind message_records[] = {
    {"conversation", 0, check, save}, {"message", 1, check, save}, {0}};

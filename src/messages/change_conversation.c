/*
 * All that a member does in a conversation. Blocks, settings and quotas are on users' shards, so
 * they are checked first. The commit is told of a refusal and has the last word: a stranger must
 * learn nothing but 404, and a repeat must succeed whatever has changed since.
 */
#include <stdlib.h>
#include <xxhash.h>

#include "base/mem.h"
#include "base/metrics.h"
#include "feed/attachment.h"
#include "feed/fields.h"
#include "feed/id.h"
#include "messages/deliver.h"
#include "messages/handlers.h"
#include "messages/show_message.h"
#include "messages/store_conversations.h"
#include "service/write/post_field.h"

#define NEEDS_CONTENT "a message needs text or data, or attachments"

static step_fn load_roster, load_stances, spend, attach, commit, deliver, answer;
static step_fn *const steps[] = {load_roster, load_stances, spend,  attach,
                                 commit,      deliver,      answer, NULL};

/* The two of a pair never change, since its id follows from them. */
struct cached_pair {
    struct cached cached;
    int64_t both; /* their numbers, by exclusive or */
};

struct operation {
    struct steps steps;
    struct exchange *exchange;
    struct service *service;
    struct chat_change change;
    json_t *attachments;
    bool has_retry_key;
    int64_t partner;
    struct roster roster;
    struct stance own;
    struct stance subjects;
    struct settings_change quota;
    struct error refusal;
    struct chat_commit commit;
    struct buf body;
};

static bool writes_text(const struct operation *op)
{
    return op->change.action == CHAT_SEND || op->change.action == CHAT_EDIT;
}

/* In a pair, a block stops all that the other would see. */
static bool heeds_blocks(const struct operation *op)
{
    return writes_text(op) || (op->change.action == CHAT_MARK && is_pair(op->change.conversation));
}

static int64_t cache_key(const struct operation *op)
{
    return key_of_part(CHANGE_MESSAGES, op->change.conversation);
}

static void load_roster(void *context)
{
    struct operation *op = context;
    if (op->change.action == CHAT_ADD)
        roster_load(op->service->store, op->change.conversation, 0, &op->roster, AWAIT(&op->steps));
    if (!heeds_blocks(op) || !is_pair(op->change.conversation))
        return;
    struct cached_pair *pair = cache_find(op->service->process->posts, cache_key(op));
    if (pair != NULL)
        op->partner = pair->both ^ op->change.actor.number;
    else
        roster_load(op->service->store, op->change.conversation, 0, &op->roster, AWAIT(&op->steps));
    cached_release(pair);
}

static void load_stances(void *context)
{
    struct operation *op = context;
    const struct chat_change *change = &op->change;
    if (heeds_blocks(op) && op->roster.members.count == 2) {
        struct cached_pair *pair = cached_new(sizeof *pair);
        pair->both = op->roster.members.items[0] ^ op->roster.members.items[1];
        op->partner = pair->both ^ change->actor.number;
        cache_put(op->service->process->posts, cache_key(op), pair);
        cached_release(pair);
    }
    if (heeds_blocks(op))
        stance_load(op->service->store, change->actor.number, op->partner, &op->own,
                    AWAIT(&op->steps));
    if (change->action == CHAT_ADD)
        stance_load(op->service->store, change->subject.number, change->actor.number, &op->subjects,
                    AWAIT(&op->steps));
}

/* The app adds whom it likes. Only a member's first try costs anything. */
static void spend(void *context)
{
    struct operation *op = context;
    const struct chat_change *change = &op->change;
    if (change->action != CHAT_ADD)
        return;
    if (change->actor.number == 0)
        op->subjects.settings.from = OPEN_TO_EVERYONE;
    numbers_sort(&op->roster.members);
    op->quota =
        (struct settings_change){change->actor, {OPENNESS_UNCHANGED, CHOICE_UNCHANGED}, .cost = 1};
    if (stance_refusal(&op->subjects, &change->subject, &op->refusal) == NULL &&
        numbers_contain(&op->roster.members, change->actor.number) &&
        !numbers_contain(&op->roster.members, change->subject.number))
        settings_commit(op->service->store, &op->quota, AWAIT(&op->steps));
}

static void attach(void *context)
{
    struct operation *op = context;
    if (op->attachments != NULL)
        post_field_complete(op->service, "attachments", &op->change.actor, op->attachments,
                            &op->refusal, AWAIT(&op->steps));
}

static void commit(void *context)
{
    struct operation *op = context;
    struct chat_change *change = &op->change;
    if (op->attachments != NULL)
        change->attachments = mem_check(json_dumps(op->attachments, JSON_COMPACT));
    if (user_state_is_erased(op->own.state))
        user_erased(&op->refusal, change->actor.name);
    else if (op->own.is_blocked)
        error_format(&op->refusal, STATUS_BLOCKED, "there is a block between the two");
    else if (op->refusal.status == STATUS_OK &&
             user_check_stored_name(&change->actor, op->own.name, &op->refusal) == NULL)
        quota_refusal(&op->quota, op->exchange, &op->refusal);
    change->is_refused = op->refusal.status != STATUS_OK;
    chat_commit(op->service->store, change, &op->commit, AWAIT(&op->steps));
}

static const struct error *refusal_of(struct operation *op)
{
    struct error *error = &op->refusal;
    switch (op->commit.outcome) {
    case CHAT_UNKNOWN:
        return no_such_conversation();
    case CHAT_NO_MESSAGE:
        return no_such_message();
    case CHAT_NOT_OWN:
        return error_format(error, STATUS_FORBIDDEN, "only its author may change a message");
    case CHAT_NOT_OWNER:
        return error_format(error, STATUS_FORBIDDEN,
                            "only a group's owner may remove another member");
    case CHAT_IS_PAIR:
        return error_format(error, STATUS_INVALID,
                            "this is a pair, and only a group can be changed");
    case CHAT_FULL:
        return error_format(error, STATUS_LIMIT, "a conversation has at most %d members",
                            MEMBERS_MAX);
    case CHAT_EMPTIED:
        return error_format(error, STATUS_INVALID, NEEDS_CONTENT);
    case CHAT_ERASED:
        return error_format(error, STATUS_GONE, "the other member is erased");
    case CHAT_KEY_KNOWN:
        return op->change.content.key[0] != '\n'
                   ? NULL
                   : error_format(error, STATUS_KEY_REUSED,
                                  "this Idempotency-Key came with another body before");
    default:
        return op->commit.outcome == CHAT_REFUSED ? error : NULL;
    }
}

static void deliver(void *context)
{
    struct operation *op = context;
    if (!steps_fail(&op->steps, refusal_of(op)) && op->commit.outcome == CHAT_DONE)
        deliver_change(op->service, &op->change, &op->commit, AWAIT(&op->steps));
}

static void answer(void *context)
{
    struct operation *op = context;
    const struct chat_change *change = &op->change;
    const struct content *content = &change->content;
    int64_t reader = change->actor.number;
    if (change->action == CHAT_SEND && op->commit.outcome == CHAT_DONE) {
        struct message sent = {change->conversation,
                               op->commit.seq,
                               op->commit.version,
                               reader,
                               change->actor.name,
                               id_time_ms(op->commit.version),
                               0,
                               content->key,
                               content->text,
                               content->data,
                               .attachments = change->attachments};
        metrics_add(METRIC_MESSAGES, 1);
        show_message(op->service->process, &sent, reader, &op->body);
    } else if (writes_text(op)) {
        read_message(op->service, change->conversation,
                     change->action == CHAT_SEND ? op->commit.seq : change->first, reader,
                     &op->body, AWAIT(&op->steps));
    } else if (change->action == CHAT_DESCRIBE) {
        read_conversation(op->service, change->conversation, reader, false, &op->body,
                          AWAIT(&op->steps));
    }
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    bool is_new = op->change.action == CHAT_SEND &&
                  (op->commit.outcome == CHAT_DONE ||
                   (op->commit.outcome == CHAT_REPEATED && op->has_retry_key));
    struct buf body = op->body;
    content_fini(&op->change.content);
    free(op->change.attachments);
    json_decref(op->attachments);
    roster_fini(&op->roster);
    numbers_fini(&op->commit.concerned);
    if (body.size == 0)
        exchange_send_nothing(op->exchange, error);
    else
        exchange_send_result(op->exchange, is_new ? 201 : 200, &body, error);
}

/* Requests. ------------------------------------------------------------------------------------ */

static bool read_new_message(const struct request *request, json_t *object, struct operation *op,
                             struct error *error)
{
    struct content *content = &op->change.content;
    char retry_key[1 + RETRY_KEY_MAX + 1] = "\n";
    json_t *attachments = field_get(object, "attachments");
    if (!request_retry_key(request, retry_key + 1, error) ||
        !attachments_check(attachments, error) || !content_init(content, object, error))
        return false;
    op->has_retry_key = retry_key[1] != '\0';
    if (op->has_retry_key) {
        char *body = mem_check(json_dumps(object, JSON_COMPACT | JSON_SORT_KEYS));
        op->change.fingerprint = (int64_t)XXH3_64bits_withSeed(
            body, strlen(body), XXH3_64bits(retry_key, strlen(retry_key)));
        content->key = content->key != NULL ? content->key : mem_copy_string(retry_key);
        free(body);
    }
    op->attachments = json_array_size(attachments) > 0 ? json_incref(attachments) : NULL;
    return (content->text != NULL && content->text[0] != '\0') || content->data != NULL ||
           op->attachments != NULL || error_set(error, STATUS_INVALID, NEEDS_CONTENT);
}

static bool read_body(const struct request *request, json_t *object, struct operation *op,
                      struct error *error)
{
    struct chat_change *change = &op->change;
    switch (change->action) {
    case CHAT_SEND:
        return read_new_message(request, object, op, error);
    case CHAT_EDIT:
        return content_init(&change->content, object, error) &&
               (change->content.text != NULL || change->content.data != NULL ||
                error_set(error, STATUS_INVALID, "give text or data"));
    case CHAT_MARK:
        return field_read_seq(object, "delivered", &change->first, error) &&
               field_read_seq(object, "read", &change->second, error) &&
               (change->first >= 0 || change->second >= 0 ||
                error_set(error, STATUS_INVALID, "give delivered or read"));
    case CHAT_DESCRIBE:
        return content_read_data(object, "data", ACCOUNT_DATA_MAX, &change->content.data, error) &&
               (change->content.data != NULL ||
                error_set(error, STATUS_INVALID, "data is missing"));
    default:
        return true;
    }
}

static bool read_path(const struct request *request, struct chat_change *change,
                      struct error *error)
{
    const char *last = request->target.segments[request->target.segment_count - 1];
    if (!request_conversation(request, &change->conversation, error))
        return false;
    if (change->action == CHAT_ADD || change->action == CHAT_REMOVE)
        return request_user(request, "the user id in the path", last, &change->subject, error);
    return (change->action != CHAT_EDIT && change->action != CHAT_DELETE) ||
           (id_parse(last, strlen(last), &change->first) && change->first < PAIR_BIT) ||
           error_set(error, STATUS_INVALID, "the seq in the path must be a whole number");
}

bool change_conversation(struct request *request, struct error *error)
{
    static const char *const fields[CHAT_START][5] = {
        [CHAT_SEND] = {"text", "data", "key", "attachments"},
        [CHAT_EDIT] = {"text", "data"},
        [CHAT_MARK] = {"delivered", "read"},
        [CHAT_DESCRIBE] = {"data"},
    };
    struct operation *op = exchange_new_state(request->exchange, sizeof *op);
    op->exchange = request->exchange;
    op->service = request->service;
    op->change =
        (struct chat_change){(enum chat_action)request->variant, .actor = request->actor.user};
    if (!read_path(request, &op->change, error))
        return false;
    json_t *object = request_optional_object(request, fields[request->variant], error);
    bool valid = object != NULL && read_body(request, object, op, error);
    json_decref(object);
    if (valid)
        steps_run(&op->steps, steps, end, op);
    else
        content_fini(&op->change.content);
    return valid;
}

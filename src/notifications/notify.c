/* The commit also queues the cause, so a worker delivers it if this request does not. */
#include "notifications/notify.h"

#include <sodium.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/crash_point.h"
#include "base/mem.h"
#include "base/steps.h"
#include "feed/fields.h"
#include "notifications/deliver.h"
#include "notifications/inbox.h"
#include "notifications/store_queue.h"
#include "store/data/users.h"

static step_fn load_users, name_users, commit, deliver, forget_badge;
static step_fn *const steps[] = {load_users, name_users, commit, deliver, forget_badge, NULL};

struct operation {
    struct steps steps;
    struct service *service;
    size_t user_count;
    struct user users[2]; /* the recipient, and perhaps the actor */
    struct user_commit stored[2];
    char type_name[USER_NAME_MAX + 1];
    char key[POST_KEY_MAX + 1];
    char *data;
    char *retry_key;
    struct app_notification notification;
    struct app_commit commit;
    struct error delivery_failure;
    struct notify_result *result;
    done_fn *done;
    void *context;
};

static bool read_optional(const json_t *body, const char *field, char name[POST_KEY_MAX + 1],
                          struct error *error)
{
    return field_get(body, field) == NULL ||
           field_read_name(body, field, name, POST_KEY_MAX, error);
}

/* Without a group, it is one of its own. */
static int64_t subject_of(const struct operation *op, const uint8_t *hash_key, const char *group)
{
    int64_t subject;
    struct buf whole = {0};
    buf_printf(&whole, "%s/%s/%s", op->users[0].name, op->type_name, group);
    if (group[0] != '\0')
        subject = user_number(hash_key, whole.data, whole.size);
    else
        randombytes_buf(&subject, sizeof subject);
    buf_fini(&whole);
    return subject;
}

static int64_t fingerprint_of(const json_t *body)
{
    char *text = mem_check(json_dumps(body, JSON_COMPACT | JSON_SORT_KEYS));
    int64_t fingerprint = (int64_t)XXH3_64bits(text, strlen(text));
    free(text);
    return fingerprint;
}

static bool read_body(struct operation *op, const json_t *body, struct error *error)
{
    const uint8_t *hash_key = op->service->process->hash_key;
    char group[POST_KEY_MAX + 1] = "";
    op->user_count = field_get(body, "actor") != NULL ? 2 : 1;
    if (!field_read_user(body, "user", hash_key, &op->users[0], error) ||
        (op->user_count == 2 && !field_read_user(body, "actor", hash_key, &op->users[1], error)) ||
        !field_read_name(body, "type", op->type_name, USER_NAME_MAX, error) ||
        !read_optional(body, "group", group, error) || !read_optional(body, "key", op->key, error))
        return false;
    int64_t type = notification_type_number(hash_key, op->type_name);
    if (type <= NOTIFY_BUILT_IN)
        return error_set(error, STATUS_INVALID, "type: %s is one of feedd's own", op->type_name);
    if (strchr(op->type_name, ',') != NULL)
        return error_set(error, STATUS_INVALID,
                         "type has a comma, which separates types in a query");
    if (!content_read_data(body, "data", CONTENT_DATA_MAX, &op->data, error))
        return false;
    op->notification = (struct app_notification){
        .cause = {type, op->users[0].number, .subject = subject_of(op, hash_key, group),
                  .actor = op->users[1].number},
        .type_name = op->type_name,
        .key = op->key[0] != '\0' ? op->key : NULL,
        .data = op->data,
        .fingerprint = fingerprint_of(body),
    };
    return true;
}

static void load_users(void *context)
{
    struct operation *op = context;
    for (size_t i = 0; i < op->user_count; i++)
        users_load_profile(op->service->store, op->users[i].number, &op->stored[i].profile,
                           AWAIT(&op->steps));
}

/* A notification has only numbers, so the names must be stored with the users. */
static void name_users(void *context)
{
    struct operation *op = context;
    for (size_t i = 0; i < op->user_count; i++) {
        const struct profile *profile = &op->stored[i].profile;
        struct user_change change = {op->users[i], CHOICE_UNCHANGED, .imported = true};
        struct error refusal;
        if (!steps_fail(&op->steps, profile_refuses_writes(profile, &op->users[i], &refusal)) &&
            profile->name[0] == '\0')
            users_change(op->service->store, &change, &op->stored[i], AWAIT(&op->steps));
    }
}

static void commit(void *context)
{
    struct operation *op = context;
    op->notification.retry_key = op->retry_key;
    app_notification_commit(op->service->store, &op->notification, &op->commit, AWAIT(&op->steps));
}

static void deliver(void *context)
{
    struct operation *op = context;
    struct cause *cause = &op->commit.cause;
    crash_point("notification.committed");
    *op->result = (struct notify_result){group_id(cause->recipient, cause->type, cause->subject),
                                         op->commit.outcome != COMMIT_KEY_KNOWN};
    if (op->commit.outcome == COMMIT_ERASED) {
        steps_fail(&op->steps, user_erased(&(struct error){0}, op->users[0].name));
    } else if (op->commit.outcome == COMMIT_RETRY_DIFFERS) {
        steps_fail(&op->steps,
                   ERROR(STATUS_KEY_REUSED, "Idempotency-Key was already used with another body"));
    } else if (op->commit.outcome == COMMIT_CREATED) {
        steps_tolerate(&op->steps, &op->delivery_failure);
        deliver_causes(op->service, cause, 1, AWAIT(&op->steps));
    }
}

static void forget_badge(void *context)
{
    struct operation *op = context;
    cache_invalidate(op->service->process->posts, key_of_part(CHANGE_INBOX, op->users[0].number));
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    free(op->data);
    free(op->retry_key);
    free(op);
}

bool notify(struct service *service, json_t *body, const char *retry_key,
            struct notify_result *result, done_fn *done, void *context, struct error *error)
{
    struct operation *op = mem_new(sizeof *op);
    op->service = service;
    if (!read_body(op, body, error)) {
        free(op);
        return false;
    }
    op->retry_key = mem_copy_string(retry_key);
    op->result = result;
    op->done = done;
    op->context = context;
    steps_run(&op->steps, steps, end, op);
    return true;
}

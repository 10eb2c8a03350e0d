/* The user's own record comes first, and then the sections of every part, a batch at a time. */
#include "service/read/export.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/part.h"
#include "base/steps.h"
#include "base/timestamp.h"
#include "store/data/user_field.h"
#include "store/data/users.h"

static step_fn load_user, load_user_fields, write_user;
static step_fn *const first_steps[] = {load_user, load_user_fields, write_user, NULL};

static step_fn read_batch, advance;
static step_fn *const later_steps[] = {read_batch, advance, NULL};

struct user_export {
    struct steps steps;
    const struct requester *requester;
    struct profile profile;
    struct account account;
    json_t *record; /* NULL until it has begun */
    size_t sections_done;
    struct export_batch batch;
    done_fn *done;
    void *context;
};

static const struct export_cursor start = {.number = INT64_MIN};

struct user_export *export_new(struct service *service, const struct requester *requester,
                               const struct user *user)
{
    struct user_export *op = mem_new(sizeof *op);
    op->requester = requester;
    op->batch = (struct export_batch){.store = service->store, .user = *user, .cursor = start};
    return op;
}

void export_free(struct user_export *op)
{
    json_decref(op->record);
    free(op->account.data);
    free(op);
}

static void end(void *context, const struct error *error)
{
    struct user_export *op = context;
    op->done(op->context, error);
}

void export_next(struct user_export *op, struct buf *out, done_fn *done, void *context)
{
    op->batch.out = out;
    op->done = done;
    op->context = context;
    steps_run(&op->steps, op->record == NULL ? first_steps : later_steps, end, op);
}

void export_add_line(struct buf *out, json_t *record)
{
    char *text = mem_check(json_dumps(record, JSON_COMPACT));
    buf_printf(out, "%s\n", text);
    free(text);
    json_decref(record);
}

static void load_user(void *context)
{
    struct user_export *op = context;
    users_load_profile(op->batch.store, op->batch.user.number, &op->profile, AWAIT(&op->steps));
    users_load_account(op->batch.store, op->batch.user.number, &op->account, AWAIT(&op->steps));
}

static void load_user_fields(void *context)
{
    struct user_export *op = context;
    const struct user *user = &op->batch.user;
    const struct account_status *status = &op->profile.account_status;
    struct error refusal;
    if (steps_fail(&op->steps, profile_refuses_writes(&op->profile, user, &refusal)))
        return;
    op->record = json_pack("{s:s, s:s, s:b, s:s}", "type", "user", "id", user->name, "private",
                           status->is_private, "state", user_state_name(status->state));
    if (op->account.suspended_until_ms != 0)
        json_object_set_new(op->record, "until",
                            json_string(timestamp_format(op->account.suspended_until_ms).text));
    if (op->account.data != NULL)
        json_object_set_new(op->record, "data", json_loads(op->account.data, 0, NULL));
    PARTS_FOREACH_ROW (struct user_field, field, user_fields)
        field->load(op->batch.store, user->number, op->record, AWAIT(&op->steps));
}

static void write_user(void *context)
{
    struct user_export *op = context;
    export_add_line(op->batch.out, json_incref(op->record));
}

/* NULL after the last. */
static const struct export_section *section_at(size_t index)
{
    PARTS_FOREACH_ROW (struct export_section, section, exports)
        if (index-- == 0)
            return section;
    return NULL;
}

static void read_batch(void *context)
{
    struct user_export *op = context;
    const struct export_section *section = section_at(op->sections_done);
    op->batch.more = false;
    if (section == NULL)
        steps_finish(&op->steps);
    else if (!steps_fail(&op->steps, requester_check(op->requester)))
        section->read(&op->batch, AWAIT(&op->steps));
}

static void advance(void *context)
{
    struct user_export *op = context;
    if (!op->batch.more) {
        op->sections_done++;
        op->batch.cursor = start;
    }
    if (op->batch.out->size == 0)
        steps_jump(&op->steps, read_batch);
}

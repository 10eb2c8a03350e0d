/*
 * Each change has an outbox row, which is completed once all inboxes have it. After any failure the
 * row simply stays, and the relay does it all again.
 *
 * A group's other members get its changes in rounds. One round stands for all that came since the
 * last, so a busy group costs a few writes a second for each member.
 */
#include "messages/deliver.h"

#include <stdlib.h>

#include "base/crash_point.h"
#include "base/join.h"
#include "base/map.h"
#include "base/mem.h"
#include "base/steps.h"
#include "messages/signals.h"
#include "messages/store_conversations.h"
#include "messages/store_users.h"

enum {
    ROUND_GAP_MS = 150
};

static int64_t partner_among(const struct numbers *members, int64_t conversation, size_t index)
{
    return is_pair(conversation) && members->count == 2 ? members->items[1 - index] : 0;
}

/* From what is stored. ------------------------------------------------------------------------- */

static step_fn load_roster, write_inboxes;
static step_fn *const steps[] = {load_roster, write_inboxes, NULL};

struct operation {
    struct steps steps;
    struct store *store;
    int64_t conversation;
    int64_t since;
    int64_t only; /* that member, or 0 for all */
    struct roster roster;
    done_fn *done;
    void *context;
};

static void load_roster(void *context)
{
    struct operation *op = context;
    roster_load(op->store, op->conversation, op->since, &op->roster, AWAIT(&op->steps));
}

static void write_inboxes(void *context)
{
    struct operation *op = context;
    const struct roster *roster = &op->roster;
    for (size_t i = 0; i < roster->members.count; i++) {
        struct inbox_entry entry = {roster->members.items[i], op->conversation, roster->version,
                                    roster->activity,
                                    partner_among(&roster->members, op->conversation, i)};
        if (op->only == 0 || op->only == entry.owner)
            inbox_deliver(op->store, &entry, op->only != 0 ? INBOX_AWAITED : INBOX_IN_BULK,
                          AWAIT(&op->steps));
    }
    for (size_t i = 0; i < roster->leavers.count; i += 2) {
        struct inbox_entry entry = {roster->leavers.items[i], op->conversation,
                                    .version = roster->leavers.items[i + 1]};
        inbox_deliver(op->store, &entry, INBOX_IN_BULK, AWAIT(&op->steps));
    }
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    op->done(op->context, error);
    roster_fini(&op->roster);
    free(op);
}

static void start(struct operation op, done_fn *done, void *context)
{
    op.done = done;
    op.context = context;
    struct operation *kept = mem_copy(&op, sizeof op);
    steps_run(&kept->steps, steps, end, kept);
}

void deliver_to_all(struct store *store, int64_t conversation, int64_t since, done_fn *done,
                    void *context)
{
    start((struct operation){.store = store, .conversation = conversation, .since = since}, done,
          context);
}

void deliver_to_member(struct store *store, int64_t conversation, int64_t member, done_fn *done,
                       void *context)
{
    start((struct operation){.store = store, .conversation = conversation, .only = member}, done,
          context);
}

static void run_job(struct service *service, struct outbox_work *work, done_fn *done, void *context)
{
    deliver_to_all(service->store, work->entry.subject, work->entry.id, done, context);
}

const struct outbox_job message_jobs[] = {{"conversation", OUTBOX_CONVERSATION, run_job}, {0}};

/* The rounds of groups. ------------------------------------------------------------------------ */

struct busy_groups {
    struct map all;
    bool is_stopping;
};

struct busy_group {
    struct service *service;
    struct busy_groups *groups;
    int64_t conversation;
    struct numbers under_way; /* outbox rows */
    struct numbers waiting;
    struct lio_timer gap;
};

static void begin_round(void *context);

static void end_round(void *context, const struct error *error)
{
    struct busy_group *group = context;
    for (size_t i = 0; error == NULL && i < group->under_way.count; i++)
        outbox_complete(group->service->store, group->under_way.items[i], service_ignore, NULL);
    numbers_fini(&group->under_way);
    if (group->groups->is_stopping)
        begin_round(group);
    else
        lio_timer_start(group->service->loop, &group->gap, ROUND_GAP_MS, begin_round, group);
}

static void begin_round(void *context)
{
    struct busy_group *group = context;
    if (group->waiting.count == 0) {
        free(map_remove(&group->groups->all, group->conversation));
        return;
    }
    group->under_way = group->waiting;
    group->waiting = (struct numbers){0};
    numbers_sort(&group->under_way);
    deliver_to_all(group->service->store, group->conversation, group->under_way.items[0], end_round,
                   group);
}

static void stop_rounds(void *state)
{
    struct busy_groups *groups = state;
    struct numbers resting = {0};
    groups->is_stopping = true;
    for (size_t i = 0; i < groups->all.slot_count; i++) {
        struct busy_group *group = groups->all.slots[i].value;
        if (group != NULL && lio_timer_is_running(&group->gap))
            numbers_add(&resting, group->conversation);
    }
    for (size_t i = 0; i < resting.count; i++) {
        struct busy_group *group = map_get(&groups->all, resting.items[i]);
        lio_timer_stop(group->service->loop, &group->gap);
        begin_round(group);
    }
    numbers_fini(&resting);
}

static void busy_groups_fini(void *state)
{
    map_fini(&((struct busy_groups *)state)->all);
}

static void deliver_in_a_round(struct service *service, int64_t conversation, int64_t version)
{
    static const struct local_kind kind = {sizeof(struct busy_groups), stop_rounds,
                                           busy_groups_fini};
    struct busy_groups *groups = service_local(service, &kind);
    struct busy_group *group = map_get(&groups->all, conversation);
    bool is_new = group == NULL;
    if (is_new) {
        group = mem_new(sizeof *group);
        *group = (struct busy_group){service, groups, .conversation = conversation};
        map_set(&groups->all, conversation, group);
    }
    numbers_add(&group->waiting, version);
    if (is_new)
        begin_round(group);
}

/* From the request. ---------------------------------------------------------------------------- */

struct own_delivery {
    struct join inboxes;
    struct store *store;
    int64_t outbox_row; /* 0 if a round completes it */
    done_fn *done;
    void *context;
};

static void on_own_inbox(void *context, const struct error *error)
{
    struct own_delivery *delivery = context;
    delivery->done(delivery->context, NULL);
    join_done(&delivery->inboxes, error);
}

static void on_inboxes(void *context, const struct error *error)
{
    struct own_delivery *delivery = context;
    if (error == NULL && delivery->outbox_row != 0)
        outbox_complete(delivery->store, delivery->outbox_row, service_ignore, NULL);
    free(delivery);
}

static bool changes_members(enum chat_action action)
{
    return action == CHAT_START || action == CHAT_ADD || action == CHAT_REMOVE;
}

void deliver_change(struct service *service, const struct chat_change *change,
                    const struct chat_commit *commit, done_fn *done, void *context)
{
    const struct numbers *members = &commit->concerned;
    int64_t conversation = change->conversation;
    bool needs_round = !is_pair(conversation);
    crash_point("message.committed");
    signal_send(service, &(struct signal){SIGNAL_CHANGED, .subject = conversation}, members);
    if (needs_round)
        deliver_in_a_round(service, conversation, commit->version);

    struct own_delivery *delivery = mem_new(sizeof *delivery);
    *delivery = (struct own_delivery){.store = service->store,
                                      .outbox_row = needs_round ? 0 : commit->version,
                                      .done = done,
                                      .context = context};
    join_init(&delivery->inboxes, on_inboxes, delivery);
    join_add(&delivery->inboxes);
    bool is_awaited = false;
    for (size_t i = 0; i < members->count; i++) {
        bool has_left =
            change->action == CHAT_REMOVE && members->items[i] == change->subject.number;
        struct inbox_entry entry = {members->items[i], conversation, commit->version,
                                    has_left ? 0 : commit->activity,
                                    partner_among(members, conversation, i)};
        if (entry.owner == change->actor.number && changes_members(change->action)) {
            is_awaited = true;
            inbox_deliver(service->store, &entry, INBOX_AWAITED, on_own_inbox, delivery);
        } else if (!needs_round) {
            inbox_deliver(service->store, &entry, INBOX_GATHERED, join_done,
                          join_add(&delivery->inboxes));
        }
    }
    if (!is_awaited)
        on_own_inbox(delivery, NULL);
}

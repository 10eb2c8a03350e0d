/* Follows, mutes and blocks. */
#include "base/join.h"
#include "http/handlers.h"
#include "service/write/change_relation.h"
#include "store/data/entries.h"

struct relationships {
    size_t count;
    struct user users[PAGE_LIMIT_MAX];
    struct relation relations[PAGE_LIMIT_MAX];
    bool requested[PAGE_LIMIT_MAX];
    struct join loads;
};

static json_t *render_relationships(const struct relationships *all)
{
    json_t *list = json_array();
    for (size_t i = 0; i < all->count; i++) {
        const struct relation *relation = &all->relations[i];
        json_array_append_new(list, json_pack("{s:s, s:b, s:b, s:b, s:b, s:o*}", "id",
                                              all->users[i].name, "following", relation->following,
                                              "followed_by", relation->followed_by, "muting",
                                              relation->muting, "blocking", relation->blocking,
                                              "requested", all->requested[i] ? json_true() : NULL));
    }
    return json_pack("{s:o}", "relationships", list);
}

static void send_relationships(void *exchange, const struct error *error)
{
    exchange_send_json_result(exchange, 200,
                              error == NULL ? render_relationships(exchange_state(exchange)) : NULL,
                              error);
}

bool get_relationships(struct request *request, struct error *error)
{
    struct relationships *all = exchange_new_state(request->exchange, sizeof *all);
    if (!request_users(request, "id", all->users, &all->count, error))
        return false;
    join_init(&all->loads, send_relationships, request->exchange);
    struct store *store = request->service->store;
    int64_t caller = request->actor.user.number;
    for (size_t i = 0; i < all->count; i++) {
        relations_load(store, caller, all->users[i].number, &all->relations[i], join_done,
                       join_add(&all->loads));
        entries_check(store, caller, COLLECTION_FOLLOW_REQUESTS, all->users[i].number,
                      &all->requested[i], join_done, join_add(&all->loads));
    }
    return true;
}

static bool start_change(struct request *request, enum relation_action action, struct error *error)
{
    struct relation_change change = {
        .actor = request->actor.user,
        .kind = (enum relation_kind)request->variant,
        .action = action,
    };
    bool may_end = change.kind == RELATION_MUTING && action == ACTION_BEGIN;
    if (!request_other_user(request, &change.other, error) ||
        !(may_end ? request_until(request, &change.until_ms, error)
                  : request_has_no_fields(request, error)))
        return false;
    if (change.kind == RELATION_FOLLOWED_BY) /* the follow is the other's */
        change =
            (struct relation_change){change.other, change.actor, RELATION_FOLLOWING,
                                     .action = action == ACTION_BEGIN ? ACTION_ACCEPT : action};
    change_relation(request->service, &change, request->credential.is_server_key,
                    exchange_send_nothing, request->exchange);
    return true;
}

bool begin_relation(struct request *request, struct error *error)
{
    return start_change(request, ACTION_BEGIN, error);
}

bool end_relation(struct request *request, struct error *error)
{
    return start_change(request, ACTION_END, error);
}

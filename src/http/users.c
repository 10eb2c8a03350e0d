/* A user's profile, and what the app can do to it. */
#include "feed/fields.h"
#include "http/handlers.h"
#include "service/read/read_user.h"
#include "service/write/change_user.h"

struct user_answer {
    struct service *service;
    struct user user;
    struct user_lookup seen;
    struct shown_counts counts;
    bool with_delivery;
    int64_t threshold;
    int status;
};

static json_t *render_user(const struct user_answer *answer)
{
    const struct profile *profile = &answer->seen.profile;
    const char *delivery =
        delivery_is_pull(profile->followers, answer->threshold) ? "pull" : "push";
    const struct shown_counts *counts = &answer->counts;
    struct account_status status = profile->account_status;
    return json_pack(
        "{s:s, s:I, s:I, s:I, s:b, s:s, s:s*, s:o*}", "id", answer->user.name, "followers",
        (json_int_t)counts->followers, "following", (json_int_t)counts->following, "posts",
        (json_int_t)counts->posts, "private", status.is_private && status.state != USER_ERASED,
        "state", user_state_name(status.state), "delivery", answer->with_delivery ? delivery : NULL,
        "partial", counts->partial ? json_true() : NULL);
}

static void send_user(void *exchange, const struct error *error)
{
    const struct user_answer *answer = exchange_state(exchange);
    exchange_send_json_result(exchange, answer->status, error == NULL ? render_user(answer) : NULL,
                              error);
}

static void count_and_send(void *exchange, const struct error *error)
{
    struct user_answer *answer = exchange_state(exchange);
    if (error != NULL)
        send_user(exchange, error);
    else
        count_for_profile(answer->service, answer->user.number, &answer->seen, &answer->counts,
                          send_user, exchange);
}

static struct user_answer *new_user_answer(struct request *request, int status, struct error *error)
{
    struct user_answer *answer = exchange_new_state(request->exchange, sizeof *answer);
    answer->service = request->service;
    answer->with_delivery = request->credential.is_server_key;
    answer->threshold = view_read(request->service->process->view).live.fanout_threshold;
    answer->status = status;
    return request_path_user(request, &answer->user, error) ? answer : NULL;
}

bool get_user(struct request *request, struct error *error)
{
    struct user_answer *answer = new_user_answer(request, 200, error);
    if (answer == NULL)
        return false;
    read_user(request->service, &request->actor, &answer->user, &answer->seen, count_and_send,
              request->exchange);
    return true;
}

static bool apply(struct request *request, struct user_change *change, int status,
                  struct error *error)
{
    struct user_answer *answer = new_user_answer(request, status, error);
    if (answer == NULL)
        return false;
    change->user = answer->user;
    answer->seen.access.is_app = true;
    change_user(request->service, change, &answer->seen.profile, count_and_send, request->exchange);
    return true;
}

bool patch_user(struct request *request, struct error *error)
{
    static const char *const fields[] = {"private", "state", NULL};
    struct user_change change = {0};
    json_t *object = request_object(request, fields, error);
    bool valid = object != NULL &&
                 field_read_choice(object, "private", &change.is_private, error) &&
                 field_read_state(object, &change.sets_state, &change.state, error);
    json_decref(object);
    if (valid && change.is_private == CHOICE_UNCHANGED && !change.sets_state)
        return error_set(error, STATUS_INVALID, "the body needs private or state");
    return valid && apply(request, &change, 200, error);
}

bool erase_user(struct request *request, struct error *error)
{
    struct user_change change = {
        .is_private = CHOICE_UNCHANGED, .sets_state = true, .state = USER_ERASING};
    return request_has_no_fields(request, error) && apply(request, &change, 202, error);
}

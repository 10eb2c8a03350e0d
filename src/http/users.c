/* Users' profiles, and what the app can do to one. */
#include <stdlib.h>

#include "base/steps.h"
#include "base/timestamp.h"
#include "feed/fields.h"
#include "http/handlers.h"
#include "service/read/read_user.h"
#include "service/write/change_user.h"

struct shown_user {
    struct user user;
    struct user_lookup seen;
    struct shown_counts counts;
    struct account account;
};

static step_fn change, look_up, check_visible, load_details;
static step_fn *const steps_to_read[] = {look_up, check_visible, load_details, NULL};
static step_fn *const steps_to_change[] = {change, load_details, NULL};

struct user_answer {
    struct steps steps;
    struct exchange *exchange;
    struct actor actor;
    bool with_delivery;
    bool is_list;
    int status;
    struct user_change change;
    struct ruling ruling;
    char *data;
    size_t count;
    struct shown_user users[];
};

static void change(void *context)
{
    struct user_answer *answer = context;
    answer->change.user = answer->users->user;
    answer->change.data = answer->data;
    answer->change.ruling = &answer->ruling;
    answer->users->seen.access.is_app = true;
    change_user(exchange_service(answer->exchange), &answer->change, &answer->users->seen.profile,
                AWAIT(&answer->steps));
}

/* Without a name, it leaves the verdict to the next step. */
static void look_up(void *context)
{
    struct user_answer *answer = context;
    for (struct shown_user *each = answer->users; each < answer->users + answer->count; each++)
        read_user(exchange_service(answer->exchange), &answer->actor,
                  &(struct user){.number = each->user.number}, &each->seen, AWAIT(&answer->steps));
}

static void check_visible(void *context)
{
    struct user_answer *answer = context;
    struct error collision;
    size_t visible = 0;
    for (struct shown_user *each = answer->users; each < answer->users + answer->count; each++)
        if (may_see_profile(&each->seen.access) &&
            !steps_fail(&answer->steps,
                        user_check_stored_name(&each->user, each->seen.profile.name, &collision)))
            memmove(&answer->users[visible++], each, sizeof *each);
    answer->count = visible;
    if (visible == 0 && !answer->is_list)
        steps_fail(&answer->steps, no_such_user());
}

static void load_details(void *context)
{
    struct user_answer *answer = context;
    struct service *service = exchange_service(answer->exchange);
    for (struct shown_user *each = answer->users; each < answer->users + answer->count; each++) {
        count_for_profile(service, each->user.number, &each->seen, &each->counts,
                          AWAIT(&answer->steps));
        users_load_account(service->store, each->user.number, &each->account,
                           AWAIT(&answer->steps));
    }
}

static json_t *render_user(const struct user_answer *answer, const struct shown_user *user)
{
    const struct profile *profile = &user->seen.profile;
    struct view *view = exchange_service(answer->exchange)->process->view;
    bool is_pulled = delivery_is_pull(profile->followers, view_read(view).live.fanout_threshold);
    const char *delivery = is_pulled ? "pull" : "push";
    const struct shown_counts *counts = &user->counts;
    struct account_status status = profile->account_status;
    const char *data = user->account.data;
    bool has_end = user->account.suspended_until_ms != 0 && answer->actor.is_app;
    struct timestamp until = timestamp_format(user->account.suspended_until_ms);
    return json_pack("{s:s, s:I, s:I, s:I, s:b, s:s, s:s*, s:o*, s:s*, s:o*}", "id",
                     user->user.name, "followers", (json_int_t)counts->followers, "following",
                     (json_int_t)counts->following, "posts", (json_int_t)counts->posts, "private",
                     status.is_private && status.state != USER_ERASED, "state",
                     user_state_name(status.state), "until", has_end ? until.text : NULL, "data",
                     data != NULL ? json_loads(data, 0, NULL) : NULL, "delivery",
                     answer->with_delivery ? delivery : NULL, "partial",
                     counts->partial ? json_true() : NULL);
}

static json_t *render_answer(const struct user_answer *answer)
{
    if (!answer->is_list)
        return render_user(answer, answer->users);
    json_t *users = json_array();
    for (size_t i = 0; i < answer->count; i++)
        json_array_append_new(users, render_user(answer, &answer->users[i]));
    return json_pack("{s:o}", "users", users);
}

static void send_answer(void *context, const struct error *error)
{
    struct user_answer *answer = context;
    json_t *body = error == NULL ? render_answer(answer) : NULL;
    for (size_t i = 0; i < answer->count; i++)
        free(answer->users[i].account.data);
    free(answer->data);
    exchange_send_json_result(answer->exchange, answer->status, body, error);
}

static struct user_answer *new_answer(struct request *request, size_t most, int status)
{
    struct user_answer *answer =
        exchange_new_state(request->exchange, sizeof *answer + most * sizeof *answer->users);
    answer->exchange = request->exchange;
    answer->actor = request->actor;
    answer->with_delivery = request->credential.is_server_key &&
                            (request->actor.is_app || actor_is_user(&request->actor));
    answer->status = status;
    return answer;
}

static bool answer_for_path(struct request *request, struct user_answer *answer,
                            step_fn *const *steps, struct error *error)
{
    answer->count = 1;
    if (!request_path_user(request, &answer->users->user, error)) {
        free(answer->data);
        return false;
    }
    steps_run(&answer->steps, steps, send_answer, answer);
    return true;
}

bool get_user(struct request *request, struct error *error)
{
    return answer_for_path(request, new_answer(request, 1, 200), steps_to_read, error);
}

bool get_users(struct request *request, struct error *error)
{
    struct user_answer *answer = new_answer(request, PAGE_LIMIT_MAX, 200);
    struct user users[PAGE_LIMIT_MAX];
    if (!request_users(request, "id", users, &answer->count, error))
        return false;
    for (size_t i = 0; i < answer->count; i++)
        answer->users[i].user = users[i];
    answer->is_list = true;
    steps_run(&answer->steps, steps_to_read, send_answer, answer);
    return true;
}

static bool read_ruling(const struct request *request, const json_t *object,
                        struct user_answer *answer, struct error *error)
{
    const struct user_change *wanted = &answer->change;
    struct ruling *ruling = &answer->ruling;
    bool is_usual = !wanted->sets_state || wanted->is_private != CHOICE_UNCHANGED ||
                    field_get(object, "data") != NULL;
    if (!request_ruling(request, object, ruling, error) ||
        !request_until_in(request, object, &ruling->until_ms, error))
        return false;
    if (ruling->until_ms != 0 && !(wanted->sets_state && wanted->state == USER_SUSPENDED))
        return error_set(error, STATUS_INVALID, "until needs the state suspended");
    if (ruling->reason[0] != '\0' && !wanted->sets_state)
        return error_set(error, STATUS_INVALID, "reason needs state");
    return (!wanted->sets_state || request_check_moderates(request, error)) &&
           (!is_usual || request_check_usual(request, error));
}

bool patch_user(struct request *request, struct error *error)
{
    static const char *const fields[] = {"private", "state", "until", "reason", "data", NULL};
    struct user_answer *answer = new_answer(request, 1, 200);
    struct user_change *wanted = &answer->change;
    json_t *object = request_object(request, fields, error);
    bool valid = object != NULL &&
                 field_read_choice(object, "private", &wanted->is_private, error) &&
                 field_read_state(object, &wanted->sets_state, &wanted->state, error) &&
                 read_ruling(request, object, answer, error) &&
                 content_read_data(object, "data", ACCOUNT_DATA_MAX, &answer->data, error);
    json_decref(object);
    if (valid && wanted->is_private == CHOICE_UNCHANGED && !wanted->sets_state &&
        answer->data == NULL)
        return error_set(error, STATUS_INVALID, "the body needs private or state, or data");
    return valid && answer_for_path(request, answer, steps_to_change, error);
}

bool erase_user(struct request *request, struct error *error)
{
    struct user_answer *answer = new_answer(request, 1, 202);
    answer->change = (struct user_change){
        .is_private = CHOICE_UNCHANGED, .sets_state = true, .state = USER_ERASING};
    return request_has_no_fields(request, error) &&
           request_ruling(request, NULL, &answer->ruling, error) &&
           answer_for_path(request, answer, steps_to_change, error);
}

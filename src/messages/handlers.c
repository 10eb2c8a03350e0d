#include "messages/handlers.h"

#include <inttypes.h>

#include "feed/id.h"

bool request_conversation(const struct request *request, int64_t *id, struct error *error)
{
    const char *text = request->target.segments[1];
    return id_parse(text, strlen(text), id) ||
           error_set(error, STATUS_INVALID,
                     "the conversation in the path must be a number of up to 63 bits");
}

const struct error *stance_refusal(const struct stance *stance, const struct user *user,
                                   struct error *error)
{
    enum openness from = stance->settings.from;
    if (user_state_is_erased(stance->state))
        return user_erased(error, user->name);
    if (stance->is_blocked)
        return error_format(error, STATUS_BLOCKED, "there is a block between the caller and %s",
                            user->name);
    if (from == OPEN_TO_NOBODY || (from == OPEN_TO_FOLLOWING && !stance->follows))
        return error_format(error, STATUS_MESSAGES_CLOSED,
                            "%s takes no new conversations from the caller", user->name);
    return user_check_stored_name(user, stance->name, error);
}

const struct error *quota_refusal(const struct settings_change *spent, struct exchange *exchange,
                                  struct error *error)
{
    if (spent->outcome != WRITE_OVER_LIMIT)
        return outcome_refusal(spent->outcome, &spent->user, error);
    exchange_retry_tomorrow(exchange);
    return error_format(
        error, STATUS_RATE_LIMITED, "a user may start %" PRId64 " conversations a day",
        exchange_service(exchange)->process->settings->messages.daily_conversations);
}

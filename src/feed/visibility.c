#include "feed/visibility.h"

static bool is_admitted(const struct access *access)
{
    return !access->account_status.is_private || access->is_self || access->relation.following;
}

static enum verdict judge_author(const struct access *author, enum place place)
{
    if (author->account_status.state == USER_SUSPENDED)
        return VERDICT_SUSPENDED;
    if (!may_see_profile(author))
        return VERDICT_BLOCKED;
    if (place != PLACE_ALONE && author->relation.muting)
        return VERDICT_MUTED;
    if (place == PLACE_HOME && !author->is_self && !author->relation.following)
        return VERDICT_NOT_FOLLOWED;
    return is_admitted(author) ? VERDICT_SHOWN : VERDICT_PRIVATE;
}

static enum verdict judge_thread(const struct post_facts *facts)
{
    if (!is_admitted(&facts->root_author) || !is_admitted(&facts->parent_author))
        return VERDICT_PRIVATE_THREAD;
    if (facts->place == PLACE_THREAD && facts->author_is_unwelcome)
        return VERDICT_UNWELCOME;
    if (facts->in_home_feed && !may_see_profile(&facts->parent_author))
        return VERDICT_REPLY_TO_BLOCKED;
    if (facts->in_home_feed && facts->parent_author.relation.muting)
        return VERDICT_REPLY_TO_MUTED;
    return VERDICT_SHOWN;
}

enum verdict judge_post(const struct post_facts *facts)
{
    const struct access *author = &facts->author;
    if (facts->deleted || user_state_is_erased(author->account_status.state))
        return VERDICT_DELETED;
    if (author->is_app)
        return VERDICT_SHOWN;
    if (facts->hidden)
        return VERDICT_HIDDEN;
    enum verdict verdict = judge_author(author, facts->place);
    return verdict != VERDICT_SHOWN || author->is_self ? verdict : judge_thread(facts);
}

struct verdict_text verdict_describe(enum verdict verdict)
{
    static const struct verdict_text texts[] = {
        [VERDICT_SHOWN] = {"shown", "it is by the user or by an account that they follow, and no "
                                    "rule hides it"},
        [VERDICT_UNKNOWN] = {"unknown", "there is no such post"},
        [VERDICT_DELETED] = {"deleted", "it is deleted, or its author is erased"},
        [VERDICT_HIDDEN] = {"hidden", "the app has hidden it"},
        [VERDICT_SUSPENDED] = {"suspended", "its author is suspended"},
        [VERDICT_BLOCKED] = {"blocked", "there is a block between the user and its author"},
        [VERDICT_MUTED] = {"muted", "the user mutes its author"},
        [VERDICT_NOT_FOLLOWED] = {"not_followed", "the user does not follow its author"},
        [VERDICT_PRIVATE] = {"private", "its author is private, and the user does not follow them"},
        [VERDICT_PRIVATE_THREAD] = {"private_thread", "it is a reply under a post of a private "
                                                      "account, which the user does not follow"},
        [VERDICT_UNWELCOME] = {"unwelcome", "its author is blocked by the owner of its thread"},
        [VERDICT_REPLY_TO_BLOCKED] = {"reply_to_blocked", "it replies to an account with which the "
                                                          "user has a block"},
        [VERDICT_REPLY_TO_MUTED] = {"reply_to_muted",
                                    "it replies to an account that the user mutes"},
    };
    return texts[verdict];
}

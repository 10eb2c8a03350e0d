#include "feed/visibility.h"

static bool is_admitted(const struct access *access)
{
    return !access->account_status.is_private || access->is_self || access->relation.following;
}

static bool is_reached(struct reach reach, const struct access *author)
{
    return reach.audience == AUDIENCE_PUBLIC || reach.is_mentioned || author->is_self ||
           (reach.audience == AUDIENCE_FOLLOWERS && author->relation.following);
}

static enum verdict judge_author(const struct access *author, enum place place)
{
    if (author->account_status.state == USER_SUSPENDED)
        return VERDICT_SUSPENDED;
    if (!may_see_profile(author))
        return VERDICT_BLOCKED;
    return place != PLACE_ALONE && author->relation.muting ? VERDICT_MUTED : VERDICT_SHOWN;
}

/* A group's privacy takes the place of all other, and a comment has that of its thread alone. */
static enum verdict judge_privacy(const struct post_facts *facts)
{
    if (facts->group.exists)
        return may_see_group(&facts->group) ? VERDICT_SHOWN : VERDICT_PRIVATE_GROUP;
    if (!facts->is_comment && !is_admitted(&facts->author))
        return VERDICT_PRIVATE;
    if (!is_reached(facts->reach, &facts->author))
        return VERDICT_AUDIENCE;
    if (!is_admitted(&facts->root_author) ||
        (!facts->is_comment && !is_admitted(&facts->parent_author)))
        return VERDICT_PRIVATE_THREAD;
    return is_reached(facts->root_reach, &facts->root_author) ? VERDICT_SHOWN
                                                              : VERDICT_THREAD_AUDIENCE;
}

/* What the owners of the thread, or the viewer, do not want there. */
static enum verdict judge_wishes(const struct post_facts *facts)
{
    if (facts->is_comment && facts->is_detached)
        return VERDICT_DETACHED;
    if (facts->place == PLACE_THREAD && facts->author_is_unwelcome)
        return VERDICT_UNWELCOME;
    if (facts->place != PLACE_ALONE && facts->has_muted_words)
        return VERDICT_MUTED_WORDS;
    if (facts->in_feed && !may_see_profile(&facts->parent_author))
        return VERDICT_REPLY_TO_BLOCKED;
    if (facts->in_feed && facts->parent_author.relation.muting)
        return VERDICT_REPLY_TO_MUTED;
    return VERDICT_SHOWN;
}

enum verdict judge_post(const struct post_facts *facts)
{
    const struct access *author = &facts->author;
    if (facts->deleted || user_state_is_erased(author->account_status.state) ||
        user_state_is_erased(facts->group.account_status.state))
        return VERDICT_DELETED;
    if (facts->expired)
        return VERDICT_EXPIRED;
    if (author->is_app)
        return VERDICT_SHOWN;
    if (facts->hidden && !(author->is_self && facts->wants_own_hidden))
        return VERDICT_HIDDEN;
    enum verdict verdict = judge_author(author, facts->place);
    if (verdict != VERDICT_SHOWN || author->is_self)
        return verdict;
    verdict = judge_privacy(facts);
    return verdict != VERDICT_SHOWN ? verdict : judge_wishes(facts);
}

static bool is_never_reached(struct reach reach, const struct access *author)
{
    return reach.audience == AUDIENCE_MENTIONED && !is_reached(reach, author);
}

bool post_is_withheld(const struct post_facts *facts, bool heeds_privacy)
{
    if (facts->author.is_self)
        return false;
    if (facts->is_unreleased || is_never_reached(facts->reach, &facts->author) ||
        is_never_reached(facts->root_reach, &facts->root_author) ||
        !may_see_profile(&facts->author) || facts->author.relation.muting)
        return true;
    enum verdict verdict = judge_privacy(facts);
    return verdict == VERDICT_PRIVATE_GROUP || verdict == VERDICT_AUDIENCE ||
           (verdict == VERDICT_PRIVATE && heeds_privacy);
}

bool post_is_public(const struct post_facts *facts)
{
    return !facts->group.exists && facts->reach.audience == AUDIENCE_PUBLIC &&
           !facts->author.account_status.is_private &&
           facts->root_reach.audience == AUDIENCE_PUBLIC &&
           !facts->root_author.account_status.is_private;
}

bool may_reply(enum reply_policy policy, const struct access *author, bool is_mentioned)
{
    if (policy == REPLIES_FROM_EVERYONE || author->is_self)
        return true;
    return policy != REPLIES_FROM_NOBODY &&
           (is_mentioned || (policy == REPLIES_FROM_FOLLOWERS && author->relation.following));
}

struct verdict_text verdict_describe(enum verdict verdict)
{
    static const struct verdict_text texts[] = {
        [VERDICT_SHOWN] = {"shown", "it belongs in the feed, and no rule hides it"},
        [VERDICT_UNKNOWN] = {"unknown", "there is no such post"},
        [VERDICT_DELETED] = {"deleted", "it or its group is deleted, or its author is erased"},
        [VERDICT_EXPIRED] = {"expired", "its time has run out"},
        [VERDICT_HIDDEN] = {"hidden", "a moderator has hidden it, or it is held"},
        [VERDICT_SUSPENDED] = {"suspended", "its author is suspended"},
        [VERDICT_BLOCKED] = {"blocked", "there is a block between the user and its author"},
        [VERDICT_MUTED] = {"muted", "the user mutes its author"},
        [VERDICT_NOT_FOLLOWED] = {"not_followed", "the user does not follow its author"},
        [VERDICT_NOT_IN_FEED] = {"not_in_feed", "it does not belong in this feed"},
        [VERDICT_PRIVATE_GROUP] = {"private_group",
                                   "its group is private, and the user is not a member"},
        [VERDICT_AUDIENCE] = {"audience", "the user is not in its audience"},
        [VERDICT_THREAD_AUDIENCE] = {"thread_audience",
                                     "the user is not in the audience of its thread's first post"},
        [VERDICT_DETACHED] = {"detached", "it is a comment that was taken out of its thread"},
        [VERDICT_MUTED_WORDS] = {"muted_words", "it has words that the user mutes"},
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

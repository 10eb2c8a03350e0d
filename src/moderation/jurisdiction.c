#include "moderation/jurisdiction.h"

void jurisdiction_load(struct store *store, struct jurisdiction *jurisdiction, struct steps *steps)
{
    if (!jurisdiction->actor.moderates)
        roles_load(store, jurisdiction->actor.user.number, &jurisdiction->roles, AWAIT(steps));
}

void jurisdiction_fini(struct jurisdiction *jurisdiction)
{
    user_roles_fini(&jurisdiction->roles);
}

const struct error *jurisdiction_check_any(const struct jurisdiction *jurisdiction)
{
    static const struct error refusal = {
        STATUS_FORBIDDEN, "only a moderator may do this: the app, a token with the scope "
                          "\"moderate\", or a group's moderator"};
    return jurisdiction->actor.moderates || jurisdiction->roles.moderated.count > 0 ? NULL
                                                                                    : &refusal;
}

const struct error *jurisdiction_check_group(const struct jurisdiction *jurisdiction, int64_t group)
{
    static const struct error refusal = {STATUS_FORBIDDEN,
                                         "this is in no group of which the caller is a moderator"};
    return jurisdiction->actor.moderates || user_roles_moderate(&jurisdiction->roles, group)
               ? NULL
               : &refusal;
}

const struct error *no_such_report(void)
{
    static const struct error error = {STATUS_NOT_FOUND, "no such report"};
    return &error;
}

const struct error *jurisdiction_check_item(const struct jurisdiction *jurisdiction,
                                            const struct item *item)
{
    if (jurisdiction_check_any(jurisdiction) != NULL)
        return jurisdiction_check_any(jurisdiction);
    bool is_shown = item->id != 0 && item->subject != jurisdiction->actor.user.number &&
                    jurisdiction_check_group(jurisdiction, item->group) == NULL;
    return is_shown ? NULL : no_such_report();
}

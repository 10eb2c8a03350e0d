#include "notifications/causes.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "feed/id.h"

static int64_t subject_of(const struct cause *cause)
{
    if (cause->type == NOTIFY_FOLLOW)
        return id_time_ms(cause->since) / DAY_MS;
    if (cause->type == NOTIFY_FOLLOW_REQUEST || cause->type == NOTIFY_FOLLOW_ACCEPTED)
        return cause->actor;
    return cause->type <= NOTIFY_REPOST ? cause->about : cause->subject;
}

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* Within a group, the type that a post's one notification takes comes first, and then the latest.
 */
static int by_group(const void *left, const void *right)
{
    const struct cause *a = left;
    const struct cause *b = right;
    if (a->group != b->group)
        return compare(a->group, b->group);
    return a->type != b->type ? compare(a->type, b->type) : compare(b->since, a->since);
}

static int oldest_first(const void *left, const void *right)
{
    const struct news *a = left;
    const struct news *b = right;
    return a->noted_us != b->noted_us ? compare(a->noted_us, b->noted_us)
                                      : compare(a->since, b->since);
}

static void add_member(struct news *news, const struct cause *cause)
{
    struct group *group = &news->group;
    news->since = cause->since;
    news->is_repeat &= cause->is_repeat;
    news->noted_us = MAX(news->noted_us, cause->noted_us);
    for (size_t i = 0; i < group->member_count; i++)
        if (group->members[i].user == cause->actor)
            return;
    if (group->member_count < MEMBERS_HELD)
        group->members[group->member_count++] = (struct member){cause->since, .user = cause->actor};
}

struct news *causes_gather(struct cause *causes, size_t count, size_t *news_count)
{
    for (struct cause *cause = causes; cause < causes + count; cause++) {
        cause->subject = subject_of(cause);
        cause->group = group_id(cause->recipient, cause->type, cause->subject);
    }
    qsort(causes, count, sizeof *causes, by_group);

    size_t groups = 0;
    for (size_t i = 0; i < count; i++)
        groups += i == 0 || causes[i].group != causes[i - 1].group;
    struct news *all = mem_new_array(groups + 1, sizeof *all);
    size_t made = 0;
    for (const struct cause *cause = causes; cause < causes + count; cause++) {
        if (cause->recipient == 0 || cause->recipient == cause->actor)
            continue;
        if (made == 0 || all[made - 1].group.id != cause->group)
            all[made++] = (struct news){
                cause->recipient, .group = {cause->group, cause->type, .subject = cause->subject},
                .is_repeat = true, .causes = cause};
        all[made - 1].cause_count = (size_t)(cause + 1 - all[made - 1].causes);
        if (cause->since != 0)
            add_member(&all[made - 1], cause);
    }
    qsort(all, made, sizeof *all, oldest_first);
    *news_count = made;
    return all;
}

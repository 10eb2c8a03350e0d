#include "events/types.h"

#include <string.h>
#include <strings.h>

#include "base/buf.h"

#define SEPARATORS ", \t\"'"

static const struct event_type types[ACT_KINDS] = {
    [ACT_POST_CREATED] = {"post.created", SHAPE_POST, "author", NULL},
    [ACT_POST_EDITED] = {"post.edited", SHAPE_POST, "author", NULL},
    [ACT_POST_DELETED] = {"post.deleted", SHAPE_POST, "author", NULL},
    [ACT_POST_HIDDEN] = {"post.hidden", SHAPE_POST, "author", NULL},
    [ACT_POST_SHOWN] = {"post.shown", SHAPE_POST, "author", NULL},
    [ACT_LIKE_CREATED] = {"like.created", SHAPE_ON_POST, "user", NULL},
    [ACT_LIKE_DELETED] = {"like.deleted", SHAPE_ON_POST, "user", NULL},
    [ACT_REACTION_CREATED] = {"reaction.created", SHAPE_ON_POST, "user", NULL},
    [ACT_REACTION_DELETED] = {"reaction.deleted", SHAPE_ON_POST, "user", NULL},
    [ACT_FOLLOW_CREATED] = {"follow.created", SHAPE_ON_USER, "follower", "followee"},
    [ACT_FOLLOW_DELETED] = {"follow.deleted", SHAPE_ON_USER, "follower", "followee"},
    [ACT_FOLLOW_REQUEST_CREATED] = {"follow_request.created", SHAPE_ON_USER, "follower",
                                    "followee"},
    [ACT_FOLLOW_REQUEST_DELETED] = {"follow_request.deleted", SHAPE_ON_USER, "follower",
                                    "followee"},
    [ACT_FOLLOW_REQUEST_ACCEPTED] = {"follow_request.accepted", SHAPE_ON_USER, "followee",
                                     "follower"},
    [ACT_NOTIFICATION_CREATED] = {"notification.created", SHAPE_ON_USER, "actor", "user"},
    [ACT_POST_HELD] = {"post.held", SHAPE_POST, "author", NULL},
    [ACT_REPORT_CREATED] = {"report.created", SHAPE_ON_USER, "reporter", "user"},
    [ACT_JOIN_REQUEST_CREATED] = {"join_request.created", SHAPE_ON_USER, "user", NULL},
    [ACT_RULING] = {"moderation.logged", SHAPE_ON_USER, "by", "user"},
    [ACT_MESSAGE_CREATED] = {"message.created", SHAPE_ON_USER, "author", "to"},
};

const struct event_type *event_type_of(int64_t kind)
{
    return &types[kind < ACT_KINDS ? kind : 0];
}

static bool is_word(const char *text, size_t size, const char *word)
{
    return strlen(word) == size && strncasecmp(text, word, size) == 0;
}

static bool refuse(const char *text, size_t size, struct error *error)
{
    struct buf names = {0};
    for (int kind = 0; kind < ACT_KINDS; kind++)
        if (types[kind].name != NULL)
            buf_printf(&names, ", %s", types[kind].name);
    error_format(error, STATUS_INVALID, "has \"%.*s\", which is none of: all%s",
                 size < 40 ? (int)size : 40, text, names.data);
    buf_fini(&names);
    return false;
}

bool event_types_parse(const char *list, int64_t *kinds, struct error *error)
{
    *kinds = 0;
    for (size_t size; list != NULL && *(list += strspn(list, SEPARATORS)) != '\0'; list += size) {
        size = strcspn(list, SEPARATORS);
        int64_t named = 0;
        for (int kind = 0; kind < ACT_KINDS; kind++)
            if (types[kind].name != NULL &&
                (is_word(list, size, types[kind].name) || is_word(list, size, "all")))
                named |= act_bit(kind);
        if (named == 0)
            return refuse(list, size, error);
        *kinds |= named;
    }
    return true;
}

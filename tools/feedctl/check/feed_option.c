#include "feedctl/check/feed_option.h"

#include <stdio.h>

#include "base/mem.h"
#include "feed/source.h"

static const struct named_feed {
    const char *folder;
    enum feed_kind kind;
    int64_t (*number_of)(const uint8_t *hash_key, const char *name);
} named_feeds[] = {
    {"topics", FEED_TOPIC, topic_number},
    {"groups", FEED_GROUP, group_number},
    {"lists", FEED_LIST, list_number},
};

/* Takes the NAME of /FOLDER/NAME/posts. */
static bool take_name(const char *path, const char *folder, struct feed_option *feed)
{
    size_t size = strlen(folder);
    const char *end = strrchr(path, '/');
    if (path[0] != '/' || strncmp(path + 1, folder, size) != 0 || path[size + 1] != '/' ||
        end <= path + size + 1 || strcmp(end, "/posts") != 0)
        return false;
    const char *name = path + size + 2;
    return snprintf(feed->name, sizeof feed->name, "%.*s", (int)(end - name), name) <
           (int)sizeof feed->name;
}

bool feed_option_read(const struct ctl *ctl, struct feed_option *feed, struct error *error)
{
    const char *path = command_line_option(&ctl->line, "feed");
    *feed = (struct feed_option){.kind = FEED_HOME};
    if (path == NULL || strcmp(path, "/feed") == 0)
        return true;
    if (strcmp(path, "/feed/public") == 0) {
        feed->kind = FEED_PUBLIC;
        return true;
    }
    for (size_t i = 0; i < ARRAY_SIZE(named_feeds); i++) {
        const struct named_feed *named = &named_feeds[i];
        if (!take_name(path, named->folder, feed))
            continue;
        const char *name = named->kind == FEED_TOPIC ? phrase_without_hash(feed->name) : feed->name;
        if (named->kind == FEED_TOPIC
                ? !phrase_check("the topic", name, error)
                : !name_check("the name", name, strlen(name), USER_NAME_MAX, error))
            return false;
        feed->kind = named->kind;
        feed->folder = named->folder;
        feed->number = named->number_of(ctl->ops.cluster.hash_key, name);
        return true;
    }
    return error_set(error, STATUS_INVALID,
                     "--feed must be /feed, /feed/public, /topics/TOPIC/posts, /groups/NAME/posts "
                     "or /lists/NAME/posts");
}

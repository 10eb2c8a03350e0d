#include "feed/feed.h"

#include "feed/source.h"

bool feed_draws_on(const struct feed *feed, int64_t number)
{
    return feed->kind == FEED_PUBLIC || (feed->only != 0 && number == feed->only) ||
           numbers_contain(&feed->authors, number) || numbers_contain(&feed->sources, number);
}

bool feed_draws_on_any(const struct feed *feed, const struct numbers *numbers)
{
    if (feed->kind == FEED_PUBLIC)
        return numbers->count > 0;
    return numbers_contain(numbers, feed->only) || numbers_intersect(numbers, &feed->authors) ||
           numbers_intersect(numbers, &feed->sources);
}

static enum membership by_sources(const struct feed *feed, const struct traits *traits)
{
    for (size_t i = 0; i < traits->source_count; i++)
        if (feed_draws_on(feed, traits->numbers[i]))
            return traits->group != 0 ? IN_FEED : IN_FEED_IF_PUBLIC;
    return NOT_IN_FEED;
}

static enum membership in_feed_if(bool condition)
{
    return condition ? IN_FEED : NOT_IN_FEED;
}

enum membership feed_membership(const struct feed *feed, int64_t author, bool is_plain_repost,
                                const struct outline *post)
{
    const struct traits *traits = &post->traits;
    bool is_listed = !traits_are_unlisted(traits);
    switch (feed->kind) {
    case FEED_HOME:
    case FEED_LIST:
        return is_listed && numbers_contain(&feed->authors, author) ? IN_FEED
                                                                    : by_sources(feed, traits);
    case FEED_TOPIC:
    case FEED_GROUP:
        return by_sources(feed, traits);
    case FEED_PUBLIC:
        return post->reply_to == 0 && !is_plain_repost ? IN_FEED_IF_PUBLIC : NOT_IN_FEED;
    case FEED_QUOTES:
        return in_feed_if(source_of_quotes(post->repost_of) == feed->only && !is_plain_repost &&
                          !traits->is_comment);
    case FEED_REPLIES:
        return in_feed_if(post->reply_to == feed->only && !traits->is_detached);
    case FEED_AUTHOR:
        return in_feed_if(is_listed && author == feed->only);
    case FEED_PINS:
        return in_feed_if(author == feed->only);
    case FEED_BOOKMARKS:
    case FEED_LIKES:
        break;
    }
    return IN_FEED;
}

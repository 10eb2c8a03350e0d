#include "service/context/rendered_post.h"

#include <stdalign.h>
#include <sys/param.h>

#include "base/settings.h"

static const struct rendered_links no_links;

static size_t subtotals_at(size_t json_size)
{
    return roundup(offsetof(struct rendered_post, json) + json_size, alignof(struct subtotal));
}

struct subtotals rendered_post_subtotals(const struct rendered_post *post)
{
    const void *items = (const char *)post + subtotals_at(post->size);
    return (struct subtotals){items, post->subtotal_count, post->map_version, post->partial};
}

struct counts rendered_post_counts(const struct rendered_post *post)
{
    struct subtotals subtotals = rendered_post_subtotals(post);
    struct counts counts = {0};
    for (size_t i = 0; i < subtotals.count; i++) {
        counts.likes += subtotals.items[i].counts.likes;
        counts.replies += subtotals.items[i].counts.replies;
        counts.reposts += subtotals.items[i].counts.reposts;
    }
    return counts;
}

/* Takes all but the counts from `like`, whose `size` is that of `json`. */
static struct rendered_post *with_counts(const struct rendered_post *like, const char *json,
                                         struct subtotals subtotals)
{
    size_t subtotals_size = subtotals.count * sizeof *subtotals.items;
    size_t links_at = subtotals_at(like->size) + subtotals_size;
    bool has_links = memcmp(like->links, &no_links, sizeof no_links) != 0;
    struct rendered_post *post = cached_new(links_at + (has_links ? sizeof no_links : 0));
    post->id = like->id;
    post->author = like->author;
    post->deleted = like->deleted;
    post->hidden = like->hidden;
    post->plain = like->plain;
    post->links =
        has_links ? memcpy((char *)post + links_at, like->links, sizeof no_links) : &no_links;
    post->size = like->size;
    post->partial = subtotals.partial;
    post->map_version = subtotals.map_version;
    post->subtotal_count = (uint16_t)subtotals.count;
    memcpy(post->json, json, like->size);
    if (subtotals_size > 0)
        memcpy((char *)post + subtotals_at(like->size), subtotals.items, subtotals_size);
    return post;
}

struct rendered_post *rendered_post_new(const struct post *post, struct subtotals subtotals)
{
    struct buf json = {0};
    buf_add_string(&json, "{");
    struct rendered_links links = {post->content.reply_to, post->content.repost_of, post->thread};
    struct rendered_post like = {
        .links = post_is_deleted(post) ? &no_links : &links,
        .id = post->id,
        .author = post->author,
        .deleted = post_is_deleted(post),
        .hidden = post->hidden,
    };
    if (!like.deleted) {
        post_render_stored(post, &json);
        like.plain = content_is_plain_repost(&post->content);
    }
    like.size = (uint32_t)json.size;
    struct rendered_post *rendered = with_counts(&like, json.data, subtotals);
    buf_fini(&json);
    return rendered;
}

/* Shares from two maps do not add up, since a shard may have gone from one server to another. */
static void *with_new_share(void *value, const void *change)
{
    const struct rendered_post *old = value;
    const struct subtotals *share = change;
    if (old->map_version != share->map_version)
        return NULL;
    struct subtotal items[SERVERS_MAX];
    struct subtotals before = rendered_post_subtotals(old);
    size_t count = 0;
    for (size_t i = 0; i < before.count; i++)
        if (before.items[i].node != share->items->node)
            items[count++] = before.items[i];
    items[count++] = *share->items;
    return with_counts(old, old->json, (struct subtotals){items, count, old->map_version, false});
}

void rendered_post_update(struct cache *posts, int64_t id, const struct subtotal *subtotal,
                          int64_t map_version)
{
    cache_update(posts, id, with_new_share, &(struct subtotals){subtotal, 1, map_version, false});
}

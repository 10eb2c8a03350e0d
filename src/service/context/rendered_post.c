#include "service/context/rendered_post.h"

#include <stdalign.h>
#include <sys/param.h>

#include "base/mem.h"
#include "base/settings.h"
#include "service/context/signed_urls.h"

const struct outline no_links = {0};

static size_t subtotals_at(size_t json_size)
{
    return roundup(offsetof(struct rendered_post, json) + json_size, alignof(struct subtotal));
}

struct subtotals rendered_post_subtotals(const struct rendered_post *post)
{
    const struct subtotal *items = (const void *)((const char *)post + subtotals_at(post->size));
    const void *tallies = items + post->subtotal_count;
    return (struct subtotals){items,   post->subtotal_count, post->map_version, post->partial,
                              tallies, post->tally_count};
}

int64_t rendered_post_tally(const struct rendered_post *post, int64_t tag)
{
    struct subtotals subtotals = rendered_post_subtotals(post);
    int64_t sum = 0;
    for (size_t i = 0; i < subtotals.tally_count; i++)
        sum += subtotals.tallies[i].tag == tag ? subtotals.tallies[i].count : 0;
    return sum;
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
    size_t tallies_size = subtotals.tally_count * sizeof *subtotals.tallies;
    size_t links_at = subtotals_at(like->size) + subtotals_size + tallies_size;
    size_t links_size = offsetof(struct outline, traits) + traits_size(&like->links->traits);
    bool has_links = rendered_post_has_links(like);
    struct rendered_post *post = cached_new(links_at + (has_links ? links_size : 0));
    post->id = like->id;
    post->author = like->author;
    post->deleted = like->deleted;
    post->hidden = like->hidden;
    post->revised = like->revised;
    post->plain = like->plain;
    post->links = has_links ? memcpy((char *)post + links_at, like->links, links_size) : &no_links;
    post->size = like->size;
    post->partial = subtotals.partial;
    post->map_version = subtotals.map_version;
    post->subtotal_count = (uint16_t)subtotals.count;
    post->tally_count = (uint16_t)subtotals.tally_count;
    memcpy(post->json, json, like->size);
    if (subtotals_size > 0)
        memcpy((char *)post + subtotals_at(like->size), subtotals.items, subtotals_size);
    if (tallies_size > 0)
        memcpy((char *)post + links_at - tallies_size, subtotals.tallies, tallies_size);
    return post;
}

struct rendered_post *rendered_post_new(const struct post *post, struct subtotals subtotals)
{
    struct buf json = {0};
    buf_add_string(&json, "{");
    const struct content *content = &post->content;
    struct outline links;
    post_outline(post, &links);
    bool has_links = content->reply_to != 0 || content->repost_of != 0 || content->traits != NULL;
    struct rendered_post like = {
        .links = has_links ? &links : &no_links,
        .id = post->id,
        .author = post->author,
        .deleted = post_is_deleted(post),
        .hidden = post->hidden,
        .revised = post->edited_ms != 0 || post->meta != NULL || links.traits.is_detached ||
                   links.traits.reply_policy != REPLIES_FROM_EVERYONE,
    };
    if (!like.deleted) {
        like.plain = content_is_plain_repost(content);
        if (content->repost_of != 0 && !like.plain &&
            (content->text == NULL || content->text[0] == '\0'))
            buf_add_string(&json, "\"quote\":true,");
        if (links.traits.has_attachments)
            post_render_attachments(post, true, &json);
        post_render_stored(post, &json);
        json.size -= links.traits.option_count > 0;
    }
    like.size = (uint32_t)json.size;
    struct rendered_post *rendered = with_counts(&like, json.data, subtotals);
    buf_fini(&json);
    return rendered;
}

void rendered_post_open(const struct rendered_post *post, struct buf *out)
{
    if (post->links->traits.has_attachments)
        signed_urls_add(post->json, post->size, out);
    else
        buf_add(out, post->json, post->size);
}

/* No phrase has a control character, so none can span two of these. */
static void add_texts(struct buf *words, const json_t *texts)
{
    for (size_t i = 0; i < json_array_size(texts); i++)
        buf_printf(words, "\x01%s", json_string_value(json_array_get(texts, i)));
}

char *rendered_post_words(const struct rendered_post *post)
{
    struct buf json = {0};
    rendered_post_open(post, &json);
    buf_add_string(&json, post->links->traits.option_count > 0 ? "}}" : "}");
    json_t *fields = mem_check(json_loadb(json.data, json.size, 0, NULL));
    struct buf words = {0};
    buf_add_string(&words, json_string_value(json_object_get(fields, "text")));
    add_texts(&words, json_object_get(fields, "topics"));
    add_texts(&words, json_object_get(json_object_get(fields, "poll"), "options"));
    json_decref(fields);
    buf_fini(&json);
    return words.data;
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

    struct buf tallies = {0};
    for (size_t i = 0; i < before.tally_count; i++)
        if (before.tallies[i].node != share->items->node)
            buf_add(&tallies, &before.tallies[i], sizeof *before.tallies);
    for (size_t i = 0; i < share->tally_count; i++)
        buf_add(&tallies, &share->tallies[i], sizeof *share->tallies);
    struct rendered_post *post =
        with_counts(old, old->json,
                    (struct subtotals){items, count, old->map_version, false, (void *)tallies.data,
                                       tallies.size / sizeof *share->tallies});
    buf_fini(&tallies);
    return post;
}

void rendered_post_update(struct cache *posts, int64_t id, const struct subtotals *share)
{
    cache_update(posts, id, with_new_share, share);
}

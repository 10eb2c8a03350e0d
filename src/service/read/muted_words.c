/* Folding costs far more than searching, so its result is cached, under a hash of the post. */
#include "service/read/muted_words.h"

#include <stdlib.h>
#include <xxhash.h>

#include "feed/phrase.h"

struct folded_post {
    struct cached cached;
    char text[];
};

static struct folded_post *fold(const struct rendered_post *post)
{
    char *words = rendered_post_words(post);
    char *text = phrase_fold(words);
    struct folded_post *folded = cached_new(sizeof *folded + strlen(text) + 1);
    memcpy(folded->text, text, strlen(text) + 1);
    free(text);
    free(words);
    return folded;
}

bool has_muted_words(struct process *process, const struct rendered_post *post, const char *words)
{
    /* The seed is secret, so no author can aim a post at the key of some other value. */
    uint64_t seed = (uint64_t)user_number(process->hash_key, "folded/", strlen("folded/"));
    int64_t key = (int64_t)XXH3_64bits_withSeed(post->json, post->size, seed);
    struct folded_post *folded = cache_find(process->readers, key);
    if (folded == NULL)
        cache_put(process->readers, key, folded = fold(post));
    bool has_any = phrases_occur(words, folded->text);
    cached_release(folded);
    return has_any;
}

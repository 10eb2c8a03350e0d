#include "service/context/signed_urls.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/mem.h"

static struct url_signer signer;

void signed_urls_init(const uint8_t hash_key[USER_HASH_KEY_SIZE], const char *base)
{
    url_signer_init(&signer, hash_key, base);
}

void signed_urls_add(const char *json, size_t size, struct buf *out)
{
    urls_sign(&signer, clock_wall_ms(), json, size, out);
}

bool signed_url_check(const char *holder, const char *expires, const char *signature,
                      struct file_grant *grant)
{
    return grant_check(&signer, clock_wall_ms(), holder, expires, signature, grant);
}

void signed_urls_finish(struct buf *out, size_t start)
{
    size_t size = out->size - start;
    char *json = mem_copy(out->data + start, size);
    out->size = start;
    signed_urls_add(json, size, out);
    free(json);
}

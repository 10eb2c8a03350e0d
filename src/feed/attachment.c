#include "feed/attachment.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>

#include "base/mem.h"
#include "feed/fields.h"
#include "feed/id.h"

enum {
    PERIOD_SECONDS = 1800,
    SIGNATURE_SIZE = 16,
};

#define STORED_FIELDS "file", "version", "alt", "type", "size", "width", "height"

static bool check_one(json_t *attachment, struct error *error)
{
    static const char *const fields[] = {STORED_FIELDS, NULL};
    int64_t file;
    char alt[ALT_SIZE_MAX + 1];
    const json_t *version = field_get(attachment, "version");
    return fields_check(attachment, fields, error) &&
           field_read_id(attachment, "file", &file, error) &&
           field_read_text(attachment, "alt", alt, ALT_SIZE_MAX, error) &&
           (file != 0 || error_set(error, STATUS_INVALID, "file is missing")) &&
           (version == NULL || json_integer_value(version) > 0 ||
            error_set(error, STATUS_INVALID, "version must be a whole number from 1"));
}

bool attachments_check(const json_t *list, struct error *error)
{
    if (list != NULL && (!json_is_array(list) || json_array_size(list) > ATTACHMENTS_MAX))
        return error_set(error, STATUS_INVALID, "attachments must be an array of up to %d",
                         ATTACHMENTS_MAX);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!check_one(json_array_get(list, i), error))
            return error_prefix(error, "attachments: ");
    return true;
}

static void add_path(const struct file_grant *grant, struct buf *out)
{
    const struct holder *holder = &grant->holder;
    buf_printf(out,
               "/files/%" PRId64 "/content?version=%" PRId64 "%s&holder=%s.%" PRIu64 ".%" PRId64
               ".%" PRId64,
               grant->file, grant->version, grant->is_thumbnail ? "&thumbnail=true" : "",
               holder->kind, (uint64_t)holder->owner, holder->id, holder->seq);
}

void grant_render(const char *member, const struct file_grant *grant, struct buf *out)
{
    buf_printf(out, ",\"%s\":\"%c", member, URL_MARK);
    add_path(grant, out);
    buf_printf(out, "%c\"", URL_MARK);
}

static void add_urls(const json_t *attachment, const struct holder *holder, struct buf *out)
{
    struct file_grant grant = {*holder,
                               .version = json_integer_value(field_get(attachment, "version"))};
    field_read_id(attachment, "file", &grant.file, &(struct error){0});
    grant_render("url", &grant, out);
    grant.is_thumbnail = true;
    if (field_get(attachment, "width") != NULL)
        grant_render("thumbnail_url", &grant, out);
}

void attachments_render(const json_t *list, const struct holder *holder, struct buf *out)
{
    static const char *const fields[] = {STORED_FIELDS};
    buf_add_string(out, "\"attachments\":[");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *attachment = json_array_get(list, i);
        for (size_t n = 0; n < ARRAY_SIZE(fields); n++) {
            if (field_get(attachment, fields[n]) == NULL)
                continue;
            buf_printf(out, "%s\"%s\":", n > 0 ? "," : i > 0 ? ",{" : "{", fields[n]);
            value_render(field_get(attachment, fields[n]), out);
        }
        if (holder != NULL)
            add_urls(attachment, holder, out);
        buf_add_string(out, "}");
    }
    buf_add_string(out, "]");
}

/* Signatures. ---------------------------------------------------------------------------------- */

void url_signer_init(struct url_signer *signer, const uint8_t hash_key[USER_HASH_KEY_SIZE],
                     const char *base)
{
    static const uint8_t purpose[] = "urls of files";
    crypto_generichash(signer->key, sizeof signer->key, purpose, sizeof purpose, hash_key,
                       USER_HASH_KEY_SIZE);
    signer->base = base != NULL ? base : "";
}

struct signature {
    char hex[2 * SIGNATURE_SIZE + 1];
};

static struct signature sign(const struct url_signer *signer, const char *text, size_t size)
{
    uint8_t bytes[SIGNATURE_SIZE];
    struct signature signature;
    crypto_generichash(bytes, sizeof bytes, (const uint8_t *)text, size, signer->key,
                       sizeof signer->key);
    sodium_bin2hex(signature.hex, sizeof signature.hex, bytes, sizeof bytes);
    return signature;
}

void urls_sign(const struct url_signer *signer, int64_t now_ms, const char *json, size_t size,
               struct buf *out)
{
    int64_t expires = (now_ms / 1000 / PERIOD_SECONDS + 2) * PERIOD_SECONDS;
    const char *end = json + size;
    for (const char *mark; (mark = memchr(json, URL_MARK, (size_t)(end - json))) != NULL;) {
        const char *path = mark + 1;
        const char *path_end = memchr(path, URL_MARK, (size_t)(end - path));
        buf_add(out, json, (size_t)(mark - json));
        buf_add_string(out, signer->base);
        size_t start = out->size;
        buf_printf(out, "%.*s&expires=%" PRId64, (int)(path_end - path), path, expires);
        buf_printf(out, "&signature=%s", sign(signer, out->data + start, out->size - start).hex);
        json = path_end + 1;
    }
    buf_add(out, json, (size_t)(end - json));
}

/* It need not be strict, since the signature is over what it has understood. */
static void read_holder(const char *text, struct holder *holder)
{
    int64_t *numbers[] = {&holder->owner, &holder->id, &holder->seq};
    *holder = (struct holder){0};
    snprintf(holder->kind, sizeof holder->kind, "%.*s", (int)strcspn(text, "."), text);
    for (size_t i = 0; i < ARRAY_SIZE(numbers) && (text = strchr(text, '.')) != NULL; i++)
        *numbers[i] = (int64_t)strtoull(++text, NULL, 10);
}

bool grant_check(const struct url_signer *signer, int64_t now_ms, const char *holder,
                 const char *expires, const char *signature, struct file_grant *grant)
{
    int64_t seconds;
    if (holder == NULL || expires == NULL || signature == NULL ||
        strlen(signature) != (size_t)2 * SIGNATURE_SIZE ||
        !id_parse(expires, strlen(expires), &seconds) || seconds <= now_ms / 1000)
        return false;
    struct buf text = {0};
    read_holder(holder, &grant->holder);
    add_path(grant, &text);
    buf_printf(&text, "&expires=%" PRId64, seconds);
    struct signature expected = sign(signer, text.data, text.size);
    buf_fini(&text);
    return sodium_memcmp(expected.hex, signature, sizeof expected.hex) == 0;
}

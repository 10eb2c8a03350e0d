#include "files/file.h"

#include <inttypes.h>
#include <openssl/sha.h>
#include <sodium.h>
#include <strings.h>
#include <sys/param.h>

#include "base/mem.h"
#include "base/timestamp.h"
#include "feed/fields.h"
#include "feed/id.h"

static struct hash_text hash_to_text(const uint8_t bytes[HASH_SIZE])
{
    struct hash_text hash;
    sodium_bin2hex(hash.hex, sizeof hash.hex, bytes, HASH_SIZE);
    return hash;
}

struct hash_text hash_of(const void *bytes, size_t size)
{
    uint8_t digest[HASH_SIZE];
    return hash_to_text(SHA256(bytes, size, digest));
}

bool hash_parse(const char *text, struct hash_text *hash)
{
    size_t size = sizeof hash->hex - 1;
    if (text == NULL || strspn(text, "0123456789abcdef") != size || text[size] != '\0')
        return false;
    memcpy(hash->hex, text, sizeof hash->hex);
    return true;
}

int64_t hash_number(const struct hash_text *hash)
{
    uint8_t bytes[sizeof(int64_t)];
    sodium_hex2bin(bytes, sizeof bytes, hash->hex, 2 * sizeof bytes, NULL, NULL, NULL);
    return be64_load(bytes);
}

struct chunk chunk_unpack(const struct buf *packed, size_t index)
{
    const uint8_t *bytes = (const uint8_t *)packed->data + index * PACKED_CHUNK_SIZE;
    return (struct chunk){hash_to_text(bytes), be64_load(bytes + HASH_SIZE),
                          be64_load(bytes + HASH_SIZE + sizeof(int64_t))};
}

bool chunks_read(const json_t *object, struct buf *hashes, struct error *error)
{
    const json_t *list = field_get(object, "chunks");
    if (!json_is_array(list))
        return error_set(error, STATUS_INVALID, "chunks must be an array of hashes");
    if (json_array_size(list) > CHUNKS_MAX)
        return error_set(error, STATUS_TOO_LARGE, "chunks has %zu items; the limit is %d",
                         json_array_size(list), CHUNKS_MAX);
    buf_add_string(hashes, "");
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct hash_text hash;
        if (!hash_parse(json_string_value(json_array_get(list, i)), &hash))
            return error_set(error, STATUS_INVALID,
                             "chunks: item %zu is not a SHA-256 in lower-case hex", i);
        buf_add_string(hashes, hash.hex);
    }
    return true;
}

/* Devices make real paths of these, so none may lead out of a folder. */
bool file_path_check(const char *path, struct error *error)
{
    if (path == NULL || strlen(path) > FILE_PATH_MAX)
        return error_set(error, STATUS_INVALID, "path must be a text of 1 to %d bytes",
                         FILE_PATH_MAX);
    for (const char *at = path; *at != '\0'; at++)
        if ((uint8_t)*at < ' ' || *at == 0x7f || *at == '\\')
            return error_set(error, STATUS_INVALID,
                             "path must have no control character or backslash");
    for (const char *name = path + (path[0] == '/');; name++) {
        size_t size = strcspn(name, "/");
        if (size <= 2 && strspn(name, ".") >= size)
            return error_set(error, STATUS_INVALID,
                             "path must have no part that is empty, \".\" or \"..\"");
        if (*(name += size) == '\0')
            return true;
    }
}

#define TOKEN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$&^_.+-"

/* A comma would let a browser choose a second type. */
bool file_type_check(const char *type, struct error *error)
{
    size_t first = type != NULL ? strspn(type, TOKEN) : 0;
    const char *rest = first > 0 && type[first] == '/' ? type + first + 1 : "";
    return (first > 0 && strspn(rest, TOKEN) > 0 && rest[strspn(rest, TOKEN " ;=\"")] == '\0' &&
            strlen(type) <= FILE_TYPE_MAX) ||
           error_set(error, STATUS_INVALID, "type must be a media type, such as image/jpeg");
}

void file_render(const struct file *file, int64_t owner, struct buf *out)
{
    static const char *const states[] = {NULL, "pending", "ready", "refused"};
    buf_printf(out, "{\"id\":\"%" PRId64 "\",\"version\":%" PRId64 ",\"path\":", file->id,
               file->version);
    text_render(file->path, out);
    if (file->type == NULL) {
        buf_add_string(out, ",\"deleted\":true}");
        return;
    }
    buf_add_string(out, ",\"type\":");
    text_render(file->type, out);
    buf_printf(out, ",\"size\":%" PRId64 ",\"created_at\":\"%s\"", file->size,
               timestamp_format(id_time_ms(file->created)).text);
    if (file->conflict_of != 0)
        buf_printf(out, ",\"conflict_of\":\"%" PRId64 "\"", file->conflict_of);
    struct file_grant grant = {{owner, .kind = HOLDER_OWNER}, file->id, .version = file->version};
    grant_render("url", &grant, out);
    if (file->picture != PICTURE_NONE)
        buf_printf(out, ",\"picture\":\"%s\"", states[file->picture]);
    if (file->picture == PICTURE_READY) {
        buf_printf(out, ",\"width\":%" PRId64 ",\"height\":%" PRId64, file->width, file->height);
        grant.is_thumbnail = true;
        grant_render("thumbnail_url", &grant, out);
    }
    buf_add_string(out, "}");
}

const char *type_to_serve(const char *type, bool *is_inline)
{
    static const char *const active[] = {"html", "xml", "xsl", "script", "css", "multipart"};
    static const char *const shown[] = {"image/", "video/", "audio/", "text/plain"};
    *is_inline = false;
    for (size_t i = 0; i < ARRAY_SIZE(active); i++)
        if (strcasestr(type, active[i]) != NULL)
            return "application/octet-stream";
    for (size_t i = 0; i < ARRAY_SIZE(shown); i++)
        *is_inline |= strncasecmp(type, shown[i], strlen(shown[i])) == 0;
    return type;
}

enum range_kind range_read(const char *header, int64_t size, int64_t *start, int64_t *end)
{
    static const char unit[] = "bytes=";
    *start = 0;
    *end = size;
    const char *dash = header != NULL ? strchr(header, '-') : NULL;
    if (dash == NULL || strncasecmp(header, unit, strlen(unit)) != 0)
        return RANGE_WHOLE;
    const char *from = header + strlen(unit);
    int64_t first = 0;
    int64_t last = INT64_MAX;
    if ((from != dash && !id_parse(from, (size_t)(dash - from), &first)) ||
        ((dash[1] != '\0' || from == dash) && !id_parse(dash + 1, strlen(dash + 1), &last)) ||
        last < first)
        return RANGE_WHOLE;
    *start = from == dash ? size - MIN(last, size) : first;
    *end = from == dash ? size : MIN(last, size - 1) + 1;
    return *start < *end ? RANGE_PART : RANGE_OUTSIDE;
}

const struct error *no_such_file(void)
{
    static const struct error error = {STATUS_NOT_FOUND, "no such file"};
    return &error;
}

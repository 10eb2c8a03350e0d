#include "files/depot.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/random.h"
#include "feed/id.h"
#include "feed/shard.h"

struct depot depot_in_folder(const char *folder, int64_t installation)
{
    return (struct depot){&folder_depot, NULL, folder, installation};
}

struct depot depot_of(const struct settings *settings, int64_t installation)
{
    const char *store = settings->files.store;
    return strncmp(store, S3_SCHEME, strlen(S3_SCHEME)) == 0
               ? (struct depot){&s3_depot, settings, store + strlen(S3_SCHEME), installation}
               : depot_in_folder(store, installation);
}

struct depot depot_of_store(const struct store *store)
{
    return depot_of(store_settings(store), store_cluster(store)->id);
}

struct key {
    char text[128];
};

static struct key prefix_of(const struct depot *depot, int shard)
{
    struct key key;
    snprintf(key.text, sizeof key.text, "%" PRId64 "/%02x", depot->installation, (unsigned)shard);
    return key;
}

static struct key key_of(const struct depot *depot, const struct chunk *chunk)
{
    struct key key = prefix_of(depot, shard_of_user(hash_number(&chunk->hash)));
    size_t size = strlen(key.text);
    snprintf(key.text + size, sizeof key.text - size, "/%s-%" PRId64, chunk->hash.hex,
             chunk->generation);
    return key;
}

bool depot_write(const struct depot *depot, const struct chunk *chunk, const void *bytes,
                 struct error *error)
{
    return depot->kind->write(depot, key_of(depot, chunk).text, bytes, (size_t)chunk->size,
                              &chunk->hash, error);
}

bool depot_read(const struct depot *depot, const struct chunk *chunk, int64_t start, int64_t size,
                struct buf *out, struct error *error)
{
    size_t wanted = out->size + (size_t)size;
    buf_reserve(out, (size_t)size + 1);
    return size == 0 ||
           (depot->kind->read(depot, key_of(depot, chunk).text, start, size, out, error) &&
            (out->size == wanted ||
             error_set(error, STATUS_WRONG_HASH, "a chunk in the store has the wrong size")));
}

bool depot_read_whole(const struct depot *depot, const struct chunk *chunk, struct buf *out,
                      struct error *error)
{
    out->size = 0;
    return depot_read(depot, chunk, 0, chunk->size, out, error) &&
           (strcmp(hash_of(out->data, out->size).hex, chunk->hash.hex) == 0 ||
            error_set(error, STATUS_WRONG_HASH, "a chunk in the store is damaged"));
}

bool depot_remove(const struct depot *depot, const struct chunk *chunk, struct error *error)
{
    return depot->kind->remove(depot, key_of(depot, chunk).text, error);
}

bool depot_list(const struct depot *depot, int shard, struct buf *chunks, struct error *error)
{
    struct buf names = {0};
    bool listed = depot->kind->list(depot, prefix_of(depot, shard).text, &names, error);
    for (char *rest = names.data, *name; (name = strsep(&rest, "\n")) != NULL;) {
        struct chunk chunk = {.size = strtoll(strsep(&name, " "), NULL, 10)};
        if (!hash_parse(strsep(&name, "-"), &chunk.hash) || name == NULL)
            continue;
        chunk.generation = strtoll(name, NULL, 10);
        buf_add(chunks, &chunk, sizeof chunk);
    }
    buf_fini(&names);
    return listed;
}

static struct key prefix_of_marks(const struct depot *depot)
{
    struct key key;
    snprintf(key.text, sizeof key.text, "%" PRId64 "-owners", depot->installation);
    return key;
}

static struct key key_of_mark(const struct depot *depot, int64_t lineage)
{
    struct key key = prefix_of_marks(depot);
    size_t size = strlen(key.text);
    snprintf(key.text + size, sizeof key.text - size, "/%" PRId64, lineage);
    return key;
}

static bool read_text(const struct depot *depot, const char *key, struct hash_text *text,
                      struct error *error)
{
    struct buf bytes = {0};
    *text = (struct hash_text){0};
    buf_reserve(&bytes, sizeof text->hex);
    bool is_read = depot->kind->read(depot, key, 0, sizeof text->hex - 1, &bytes, error);
    if (is_read)
        snprintf(text->hex, sizeof text->hex, "%.*s", (int)bytes.size, bytes.data);
    buf_fini(&bytes);
    return is_read;
}

static bool write_text(const struct depot *depot, const char *key, const struct hash_text *text,
                       struct error *error)
{
    struct hash_text hash = hash_of(text->hex, strlen(text->hex));
    return depot->kind->write(depot, key, text->hex, strlen(text->hex), &hash, error);
}

bool depot_read_mark(const struct depot *depot, int64_t lineage, struct hash_text *mark,
                     struct error *error)
{
    return read_text(depot, key_of_mark(depot, lineage).text, mark, error) ||
           error->status == STATUS_NOT_FOUND;
}

bool depot_write_mark(const struct depot *depot, int64_t lineage, const struct hash_text *mark,
                      struct error *error)
{
    return write_text(depot, key_of_mark(depot, lineage).text, mark, error);
}

bool depot_remove_mark(const struct depot *depot, int64_t lineage, struct error *error)
{
    return depot->kind->remove(depot, key_of_mark(depot, lineage).text, error);
}

bool depot_list_marks(const struct depot *depot, struct numbers *lineages, struct error *error)
{
    struct buf names = {0};
    bool listed = depot->kind->list(depot, prefix_of_marks(depot).text, &names, error);
    for (char *rest = names.data, *name; (name = strsep(&rest, "\n")) != NULL;) {
        int64_t lineage;
        strsep(&name, " ");
        if (name != NULL && id_parse(name, strlen(name), &lineage))
            numbers_add(lineages, lineage);
    }
    buf_fini(&names);
    return listed;
}

bool depot_probe(const struct depot *depot, struct error *error)
{
    struct key key;
    snprintf(key.text, sizeof key.text, "probes/%" PRId64, random_positive());
    struct hash_text written = hash_of(key.text, strlen(key.text)), read;
    if (!write_text(depot, key.text, &written, error))
        return error_prefix(error, "cannot write: ");
    struct buf names = {0};
    bool is_read = read_text(depot, key.text, &read, error) &&
                   (strcmp(read.hex, written.hex) == 0 ||
                    error_set(error, STATUS_WRONG_HASH, "other bytes came back")) &&
                   depot->kind->list(depot, "probes", &names, error);
    buf_fini(&names);
    if (!depot->kind->remove(depot, key.text, is_read ? error : &(struct error){0}) && is_read)
        return error_prefix(error, "cannot remove: ");
    return is_read || error_prefix(error, "cannot read or list: ");
}

#include "files/store_chunks.h"

#include <sodium.h>
#include <sys/param.h>

#include "store/pg/batch.h"
#include "store/pg/rows.h"
#include "store_chunks.sql.h"

static void read_reserved(struct lio_pg_row *row, void *result)
{
    struct chunk_claim *claim = result;
    outcome_read(row, &claim->outcome);
    claim->id = lio_pg_next_int(row);
}

void chunk_reserve(struct store *store, const struct uploader *owner, const void *bytes,
                   struct chunk_claim *claim, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_RESERVE_CHUNKS, STORE_WRITE, read_reserved}, 4, 3, NO_GAP};
    const struct settings *settings = store_settings(store);
    char head[2 * HEAD_SIZE + 1];
    sodium_bin2hex(head, sizeof head, bytes, (size_t)MIN(claim->chunk.size, HEAD_SIZE));
    struct batch_arguments arguments = {
        {owner->user.number, claim->chunk.size, owner->quota, settings->files.keep_unused_ms},
        {owner->user.name, claim->chunk.hash.hex, head}};
    batch_call_for_user(store, &statement, &arguments, claim, done, context);
}

void chunk_hold(struct store *store, struct chunk_claim *claim, done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_HOLD_CHUNKS, STORE_WRITE, rows_read_number}, 2, 1, NO_GAP};
    struct chunk *chunk = &claim->chunk;
    struct batch_arguments arguments = {{hash_number(&chunk->hash), claim->id}, {chunk->hash.hex}};
    batch_call_for_user(store, &statement, &arguments, &chunk->generation, done, context);
}

void chunk_confirm(struct store *store, int64_t owner, bool is_written, struct chunk_claim *claim,
                   done_fn *done, void *context)
{
    static const struct batch_statement statement = {
        {SQL_CONFIRM_CHUNKS, STORE_WRITE, rows_read_flag}, 3, 1, NO_GAP};
    struct batch_arguments arguments = {
        {owner, claim->id, is_written ? claim->chunk.generation : 0}, {claim->chunk.hash.hex}};
    batch_call_for_user(store, &statement, &arguments, &claim->is_confirmed, done, context);
}

static void read_release(struct lio_pg_row *row, void *result)
{
    struct releases *releases = result;
    struct release release = {.shard = lio_pg_next_int(row)};
    release.claim = lio_pg_next_int(row);
    if (hash_parse(lio_pg_next_text(row), &release.chunk.hash))
        releases->items[releases->count++] = release;
    else
        releases->has_more = true;
}

void chunks_collect(struct store *store, int node, struct releases *releases, done_fn *done,
                    void *context)
{
    static const struct statement statement = {SQL_COLLECT_CHUNKS, STORE_WRITE, read_release};
    store_call_with(store, node, &statement, RELEASES_MAX, releases, done, context);
}

static void tell_holders(struct store *store, const struct release *release, bool is_removed,
                         int64_t *generation, done_fn *done, void *context)
{
    static const struct batch_statement statements[] = {
        {{SQL_RELEASE_CHUNKS, STORE_WRITE, rows_read_number}, 3, 1, NO_GAP},
        {{SQL_RELEASE_CHUNKS, STORE_WRITE, NULL}, 3, 1, NO_GAP},
    };
    const struct hash_text *hash = &release->chunk.hash;
    struct batch_arguments arguments = {{hash_number(hash), release->claim, is_removed},
                                        {hash->hex}};
    batch_call_for_user(store, &statements[is_removed], &arguments, generation, done, context);
}

void chunk_release(struct store *store, struct release *release, done_fn *done, void *context)
{
    tell_holders(store, release, false, &release->chunk.generation, done, context);
}

void chunk_note_removed(struct store *store, const struct release *release, done_fn *done,
                        void *context)
{
    tell_holders(store, release, true, NULL, done, context);
}

void release_complete(struct store *store, const struct release *release, done_fn *done,
                      void *context)
{
    static const struct batch_statement statement = {
        {SQL_COMPLETE_RELEASES, STORE_WRITE, NULL}, 2, 0, NO_GAP};
    batch_call_for_shard(store, &statement,
                         &(struct batch_arguments){.numbers = {release->shard, release->claim}},
                         NULL, done, context);
}

void chunks_forget_user(struct store *store, int64_t user, bool *had_any, done_fn *done,
                        void *context)
{
    static const struct batch_statement statement = {
        {SQL_FORGET_CHUNKS, STORE_WRITE, rows_read_flag}, 1, 0, NO_GAP};
    batch_call_for_user(store, &statement, &(struct batch_arguments){.numbers = {user}}, had_any,
                        done, context);
}

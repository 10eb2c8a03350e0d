/* A user's files, what has changed among them, and the versions of one. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "feed/id.h"
#include "files/handlers.h"
#include "files/store_files.h"
#include "service/context/signed_urls.h"

/* What both cursors of the list of files hold. */
struct place {
    int64_t changed; /* the last change that was given */
    int64_t
        news_after; /* earlier deletions are left out: in a whole list, its first page's clock */
    int64_t era;
};

struct listing {
    struct file_sink sink;
    int64_t owner;
    int64_t only; /* the one version that is wanted, or 0 */
    size_t room;
    bool has_more;
    size_t shown;
    struct file last; /* without its strings */
    struct place start;
    struct buf *out;
    done_fn *done;
    void *context;
};

static void take(struct file_sink *sink, const struct file *file)
{
    struct listing *op = CONTAINER_OF(sink, struct listing, sink);
    op->has_more = op->room == 0;
    if (op->has_more || (op->only != 0 && file->version != op->only))
        return;
    op->room--;
    op->last = *file;
    if (file->path == NULL)
        return;
    buf_add_string(op->out, op->shown++ > 0 ? "," : "");
    file_render(file, op->owner, op->out);
}

static struct listing *listing_new(int64_t owner, size_t room, struct buf *out, done_fn *done,
                                   void *context)
{
    struct listing listing = {{.take = take}, owner,        .room = room,
                              .out = out,     .done = done, .context = context};
    return mem_copy(&listing, sizeof listing);
}

static void end(struct listing *op, const struct error *error)
{
    if (error == NULL)
        signed_urls_finish(op->out, 0);
    op->done(op->context, error);
    free(op);
}

static void end_one(void *context, const struct error *error)
{
    struct listing *op = context;
    end(op, error == NULL && op->shown == 0 ? no_such_file() : error);
}

void read_file(struct store *store, int64_t owner, int64_t id, int64_t version, struct buf *out,
               done_fn *done, void *context)
{
    struct listing *op = listing_new(owner, 1, out, done, context);
    op->only = version;
    versions_list(store, owner, id, version != 0 ? version : ID_MAX, 1, &op->sink, end_one, op);
}

static void end_versions(void *context, const struct error *error)
{
    struct listing *op = context;
    struct list_position next = {op->last.version - 1, 0};
    if (op->has_more)
        buf_printf(op->out, "],\"next\":\"%s\"}", list_position_to_next(&next).text);
    else
        buf_add_string(op->out, "],\"next\":null}");
    end_one(op, error);
}

bool get_file(struct request *request, struct error *error)
{
    int64_t owner = request->actor.user.number;
    int64_t id;
    size_t limit;
    struct list_position position;
    if (!request_file(request, &id, error) || !request_limit(request, &limit, error) ||
        !request_position(request, &position, error))
        return false;
    struct buf *out = exchange_new_body(request->exchange);
    if (!request->variant) {
        read_file(request->service->store, owner, id, 0, out, exchange_send_body,
                  request->exchange);
        return true;
    }
    struct listing *op = listing_new(owner, limit, out, exchange_send_body, request->exchange);
    buf_add_string(out, "{\"versions\":[");
    versions_list(request->service->store, owner, id, position.since, limit + 1, &op->sink,
                  end_versions, op);
    return true;
}

static void add_cursor(struct buf *out, const char *name, struct place at)
{
    int64_t numbers[] = {at.changed, at.news_after, at.era};
    buf_printf(out, ",\"%s\":\"", name);
    thread_position_to_next(&(struct numbers){.items = numbers, .count = ARRAY_SIZE(numbers)}, out);
    buf_add_string(out, "\"");
}

static void end_files(void *context, const struct error *error)
{
    struct listing *op = context;
    const struct file_sink *sink = &op->sink;
    bool is_first = op->start.news_after == ID_MAX;
    if (error == NULL && !is_first && op->start.era != sink->era) {
        end(op, ERROR(STATUS_ROLLED_BACK, "the files were restored to an earlier state; list them "
                                          "from the start, and save again what they lack"));
        return;
    }
    struct place next = {op->last.changed, is_first ? sink->clock : op->start.news_after,
                         sink->era};
    buf_add_string(op->out, op->has_more ? "]" : "],\"next\":null");
    if (op->has_more)
        add_cursor(op->out, "next", next);
    add_cursor(op->out, "newer",
               (struct place){op->has_more ? next.changed : sink->clock, 0, sink->era});
    buf_printf(op->out, ",\"used\":%" PRId64 ",\"quota\":%" PRId64 "}", sink->used,
               exchange_service(op->context)->process->settings->files.quota);
    end(op, error);
}

static bool read_start(const struct request *request, struct place *start, struct error *error)
{
    const char *since = target_value(&request->target, "since");
    const char *cursor = target_value(&request->target, "cursor");
    *start = (struct place){.news_after = ID_MAX};
    if (since == NULL && cursor == NULL)
        return true;
    if (since != NULL && cursor != NULL)
        return error_set(error, STATUS_INVALID,
                         "cursor and since cannot be combined; pass cursor alone");
    struct numbers numbers = {0};
    bool is_valid =
        thread_position_from_next(&numbers, since != NULL ? since : cursor) && numbers.count == 3;
    if (is_valid)
        *start = (struct place){numbers.items[0], numbers.items[1], numbers.items[2]};
    numbers_fini(&numbers);
    return is_valid || error_set(error, STATUS_INVALID,
                                 since != NULL ? "since is not the \"newer\" of a page of files"
                                               : "cursor is not the \"next\" of a page of files");
}

bool get_files(struct request *request, struct error *error)
{
    size_t limit;
    struct place start;
    if (!request_limit(request, &limit, error) || !read_start(request, &start, error))
        return false;
    struct buf *out = exchange_new_body(request->exchange);
    struct listing *op =
        listing_new(request->actor.user.number, limit, out, exchange_send_body, request->exchange);
    op->start = start;
    buf_add_string(out, "{\"files\":[");
    files_list(request->service->store, op->owner, start.changed, start.news_after, limit + 1,
               &op->sink, end_files, op);
    return true;
}

/* A user's files, what has changed among them, and the versions of one. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/mem.h"
#include "feed/id.h"
#include "files/handlers.h"
#include "files/store_files.h"
#include "service/context/signed_urls.h"

struct listing {
    struct file_sink sink;
    int64_t owner;
    int64_t only; /* the one version that is wanted, or 0 */
    size_t room;
    bool has_more;
    size_t shown;
    struct file last; /* without its strings */
    struct list_position position;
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

static void end_list(struct listing *op, struct list_position next)
{
    if (op->has_more)
        buf_printf(op->out, "],\"next\":\"%s\"", list_position_to_next(&next).text);
    else
        buf_add_string(op->out, "],\"next\":null");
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
    end_list(op, (struct list_position){op->last.version - 1, 0});
    buf_add_string(op->out, "}");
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

/*
 * The position has the last change that was given and, in place of a user, the moment after which
 * deletions are news. For a list from the start, that is the clock of its first page.
 */
static void end_files(void *context, const struct error *error)
{
    struct listing *op = context;
    int64_t news_after = op->position.user == ID_MAX ? op->sink.clock : op->position.user;
    struct walk walk = walk_since(op->has_more ? op->last.changed : op->sink.clock);
    end_list(op, (struct list_position){op->last.changed, news_after});
    buf_printf(op->out, ",\"newer\":\"%s\",\"used\":%" PRId64 ",\"quota\":%" PRId64 "}",
               walk_to_newer(&walk).text, op->sink.used,
               exchange_service(op->context)->process->settings->files.quota);
    end(op, error);
}

static bool read_start(const struct request *request, struct list_position *position,
                       struct error *error)
{
    struct walk walk;
    bool has_since = target_value(&request->target, "since") != NULL;
    *position = (struct list_position){0, ID_MAX};
    if (!has_since)
        return target_value(&request->target, "cursor") == NULL ||
               request_position(request, position, error);
    if (!request_walk(request, &walk, error))
        return false;
    *position = (struct list_position){walk.window.after, 0};
    return true;
}

bool get_files(struct request *request, struct error *error)
{
    size_t limit;
    struct list_position position;
    if (!request_limit(request, &limit, error) || !read_start(request, &position, error))
        return false;
    struct buf *out = exchange_new_body(request->exchange);
    struct listing *op =
        listing_new(request->actor.user.number, limit, out, exchange_send_body, request->exchange);
    op->position = position;
    buf_add_string(out, "{\"files\":[");
    files_list(request->service->store, op->owner, position.since, position.user, limit + 1,
               &op->sink, end_files, op);
    return true;
}

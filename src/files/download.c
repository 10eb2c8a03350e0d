/*
 * GET /files/{id}/content. The first piece is read before the answer begins, so that a store that
 * is away gives 503. Each further one is read while the client takes the one before.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <xxhash.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/part.h"
#include "base/steps.h"
#include "files/depot.h"
#include "files/errand.h"
#include "files/handlers.h"
#include "files/store_files.h"
#include "http/streaming_response.h"
#include "service/context/signed_urls.h"
#include "service/read/holder_kind.h"
#include "service/read/hydrate.h"

enum {
    DOWNLOADS_MAX = 512 /* for each thread, since each holds two pieces */
};

static _Thread_local size_t downloads;

static step_fn load, check, choose_range, read_next, begin, send_piece, go_on;
static step_fn *const steps[] = {load,  check,      choose_range, read_next,
                                 begin, send_piece, go_on,        NULL};

struct operation {
    struct steps steps;
    struct exchange *exchange; /* until it is answered or handed over */
    struct service *service;
    struct file_grant grant;
    bool is_head;
    char *headers[HEADER_COUNT];
    struct hydration post;
    struct content_of_file content;
    enum range_kind range;
    int64_t first;
    char etag[24];

    /* An errand has these while it reads. */
    struct depot depot;
    int64_t at;
    int64_t end;
    size_t chunk;
    int64_t chunk_start;
    struct buf piece;

    struct streaming_response *response;
    bool waits_for_client;
};

static bool is_held_by(const struct operation *op, const char *kind)
{
    return strcmp(op->grant.holder.kind, kind) == 0;
}

static void load(void *context)
{
    struct operation *op = context;
    const struct file_grant *grant = &op->grant;
    enum view_of_file view = grant->is_thumbnail            ? VIEW_THUMBNAIL
                             : is_held_by(op, HOLDER_OWNER) ? VIEW_ORIGINAL
                                                            : VIEW_CLEAN;
    content_load(op->service->store, grant->holder.owner, grant->file, grant->version, view,
                 &op->content, AWAIT(&op->steps));
    if (is_held_by(op, HOLDER_POST) || is_held_by(op, HOLDER_HIDDEN_POST))
        hydrate(op->service, &op->post, &grant->holder.id, 1, AWAIT(&op->steps));
    PARTS_FOREACH_ROW (struct holder_kind, kind, holders)
        if (is_held_by(op, kind->name))
            kind->check(op->service, grant->holder.id, grant->holder.seq, AWAIT(&op->steps));
}

static bool post_stands(const struct operation *op)
{
    const struct rendered_post *post = op->post.posts[0];
    return post != NULL && !post->deleted &&
           (!post->hidden || is_held_by(op, HOLDER_HIDDEN_POST)) &&
           (post->links->traits.expires_ms == 0 ||
            post->links->traits.expires_ms > process_time_ms(op->service->process));
}

/* Nobody but the owner gets the original of a picture, whatever has become of its clean copy. */
static void check(void *context)
{
    struct operation *op = context;
    const struct content_of_file *content = &op->content;
    bool needs_other_view = op->grant.is_thumbnail ||
                            (content->picture != PICTURE_NONE && !is_held_by(op, HOLDER_OWNER));
    bool is_of_post = is_held_by(op, HOLDER_POST) || is_held_by(op, HOLDER_HIDDEN_POST);
    if (content->version == 0 || (is_of_post && !post_stands(op)) ||
        (needs_other_view && content->view == VIEW_ORIGINAL))
        steps_fail(&op->steps, no_such_file());
}

static void add_headers(const struct operation *op, bool is_inline)
{
    exchange_add_header(op->exchange, "etag", op->etag);
    exchange_add_header(op->exchange, "accept-ranges", "bytes");
    exchange_add_header(op->exchange, "cache-control",
                        op->grant.version != 0 ? "private, max-age=300" : "private, no-cache");
    exchange_add_header(op->exchange, "x-content-type-options", "nosniff");
    exchange_add_header(op->exchange, "content-security-policy", "default-src 'none'; sandbox");
    if (!is_inline)
        exchange_add_header(op->exchange, "content-disposition", "attachment");
}

static void choose_range(void *context)
{
    struct operation *op = context;
    const struct content_of_file *content = &op->content;
    const char *unless = op->headers[HEADER_IF_NONE_MATCH];
    const char *only_if = op->headers[HEADER_IF_RANGE];
    snprintf(
        op->etag, sizeof op->etag, "\"%016" PRIx64 "\"",
        XXH3_64bits_withSeed(content->chunks.data, content->chunks.size, (uint64_t)content->id));
    if (unless != NULL && (strstr(unless, op->etag) != NULL || strcmp(unless, "*") == 0)) {
        add_headers(op, true);
        exchange_send(op->exchange, 304, NULL, &(struct buf){0});
        op->exchange = NULL;
        steps_finish(&op->steps);
        return;
    }
    bool is_current = only_if == NULL || strcmp(only_if, op->etag) == 0;
    op->range = range_read(is_current ? op->headers[HEADER_RANGE] : NULL, content->size, &op->first,
                           &op->end);
    op->at = op->is_head ? op->end : op->first;
    if (op->range != RANGE_OUTSIDE)
        return;
    char range[40];
    snprintf(range, sizeof range, "bytes */%" PRId64, content->size);
    exchange_add_header(op->exchange, "content-range", range);
    steps_fail(&op->steps,
               ERROR(STATUS_BAD_RANGE, "the file has %" PRId64 " bytes", content->size));
}

static bool read_aside(void *state, struct error *error)
{
    struct operation *op = state;
    struct chunk chunk;
    while (op->chunk_start + (chunk = chunk_unpack(&op->content.chunks, op->chunk)).size <=
           op->at) {
        op->chunk_start += chunk.size;
        op->chunk++;
    }
    int64_t size =
        MIN(MIN(op->chunk_start + chunk.size, op->end) - op->at, op->depot.kind->piece_size);
    op->at += size;
    if (depot_read(&op->depot, &chunk, op->at - size - op->chunk_start, size, &op->piece, error))
        return true;
    error->status = STATUS_UNAVAILABLE;
    return false;
}

static void read_next(void *context)
{
    struct operation *op = context;
    if (op->at < op->end)
        errand_run(op->service->loop, read_aside, op, AWAIT(&op->steps));
}

static void on_ready(void *context)
{
    struct operation *op = context;
    if (!op->waits_for_client)
        return;
    op->waits_for_client = false;
    steps_wake(&op->steps);
}

static void begin(void *context)
{
    struct operation *op = context;
    bool is_inline;
    struct answer_head head = {op->range == RANGE_PART ? 206 : 200,
                               type_to_serve(op->content.type, &is_inline),
                               (size_t)(op->end - op->first)};
    char range[80];
    snprintf(range, sizeof range, "bytes %" PRId64 "-%" PRId64 "/%" PRId64, op->first, op->end - 1,
             op->content.size);
    if (op->range == RANGE_PART)
        exchange_add_header(op->exchange, "content-range", range);
    add_headers(op, is_inline);
    op->response = streaming_response_start_with(op->exchange, &head, on_ready, op);
    op->exchange = NULL;
}

static void send_piece(void *context)
{
    struct operation *op = context;
    if (op->piece.size == 0 || !streaming_response_has_client(op->response)) {
        steps_finish(&op->steps);
        return;
    }
    op->waits_for_client = true;
    steps_wait(&op->steps);
    streaming_response_send(op->response, &op->piece);
    read_next(op);
}

static void go_on(void *context)
{
    struct operation *op = context;
    steps_jump(&op->steps, send_piece);
}

static void end(void *context, const struct error *error)
{
    struct operation *op = context;
    if (op->exchange != NULL)
        exchange_fail(op->exchange, error);
    if (op->response != NULL)
        streaming_response_end(op->response, error == NULL);
    if (op->response != NULL && error != NULL)
        log_warn("a download broke off", "cause", error->detail);
    for (size_t i = 0; i < HEADER_COUNT; i++)
        free(op->headers[i]);
    hydration_fini(&op->post);
    buf_fini(&op->content.chunks);
    buf_fini(&op->piece);
    free(op);
    downloads--;
}

static bool check_signature(const struct request *request, struct file_grant *grant,
                            struct error *error)
{
    const struct target *target = &request->target;
    if (!request_check_ready(request, error))
        return false;
    if (!signed_url_check(target_value(target, "holder"), target_value(target, "expires"),
                          target_value(target, "signature"), grant))
        return error_set(error, STATUS_FORBIDDEN, "this URL has expired, or was changed");
    enum user_state state = view_user_state(request->service->process->view, grant->holder.owner);
    if (state == USER_ACTIVE ||
        (state == USER_SUSPENDED && strcmp(grant->holder.kind, HOLDER_HIDDEN_POST) == 0))
        return true;
    *error = *no_such_file();
    return false;
}

static bool read_grant(const struct request *request, struct file_grant *grant, struct error *error)
{
    *grant = (struct file_grant){0};
    if (!request_file(request, &grant->file, error) ||
        !version_parse("version", target_value(&request->target, "version"), &grant->version,
                       error) ||
        !request_flag(request, "thumbnail", &grant->is_thumbnail, error))
        return false;
    if (target_value(&request->target, "signature") != NULL)
        return check_signature(request, grant, error);
    grant->holder = (struct holder){request->actor.user.number, .kind = HOLDER_OWNER};
    return true;
}

bool get_content(struct request *request, struct error *error)
{
    static const enum header kept[] = {HEADER_IF_NONE_MATCH, HEADER_IF_RANGE, HEADER_RANGE};
    struct file_grant grant;
    if (!read_grant(request, &grant, error))
        return false;
    if (downloads >= DOWNLOADS_MAX)
        return error_set(error, STATUS_OVERLOADED, "too many downloads are under way");
    struct operation *op = mem_new(sizeof *op);
    op->exchange = request->exchange;
    op->service = request->service;
    op->grant = grant;
    op->is_head = bytes_equal(request->method, "HEAD");
    op->depot = depot_of_store(request->service->store);
    for (size_t i = 0; i < ARRAY_SIZE(kept); i++) {
        struct bytes header = request->headers[kept[i]];
        op->headers[kept[i]] = header.data != NULL ? mem_copy(header.data, header.size) : NULL;
    }
    downloads++;
    steps_run(&op->steps, steps, end, op);
    return true;
}

#include "http/h2o_private.h"

#include <h2o/http1.h>
#include <h2o/http2.h>
#include <h2o/http2_internal.h>
#include <strings.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/metrics.h"

enum {
    HEADER_TABLE_BYTES = 512, /* for answers; about eight fields */
    COPIED_BYTES_MAX = 2 * H2O_HTTP2_DEFAULT_OUTBUF_SIZE,
};

static struct socket_watch *watch_of(const h2o_socket_t *socket)
{
    return socket->on_close.data;
}

static h2o_socket_t *socket_of(const h2o_req_t *request)
{
    return request->conn->callbacks->get_socket(request->conn);
}

struct socket_watch *watch_of_request(const h2o_req_t *request)
{
    return watch_of(socket_of(request));
}

/* HTTP/2 frames. h2o parses each through a pointer, so that is where the watch steps in. ------- */

static ssize_t refuse(h2o_http2_conn_t *connection, const char **cause, const char *excess)
{
    h2o_socket_read_stop(connection->sock);
    metrics_add(METRIC_CUT_FOR_FRAMES, 1);
    *cause = excess;
    return H2O_HTTP2_ERROR_ENHANCE_YOUR_CALM;
}

/* What is wrong with the header block that this frame adds to, or NULL. */
static const char *judge_headers(const h2o_http2_conn_t *connection, const h2o_http2_frame_t *frame)
{
    h2o_http2_headers_payload_t part = {.headers = frame->payload, .headers_len = frame->length};
    const h2o_buffer_t *earlier = connection->_headers_unparsed;
    if (earlier == NULL && h2o_http2_decode_headers_payload(&part, frame, &(const char *){0}) != 0)
        return NULL; /* h2o will say so */
    if (earlier != NULL && earlier->size + part.headers_len > HEADER_BLOCK_SIZE_MAX)
        return "the header block is too large";
    if (!(frame->flags & H2O_HTTP2_FRAME_FLAG_END_HEADERS))
        return NULL;

    struct buf whole = {0};
    if (earlier != NULL) {
        buf_add(&whole, earlier->bytes, earlier->size);
        buf_add(&whole, part.headers, part.headers_len);
    }
    struct header_survey survey = earlier != NULL
                                      ? header_block_survey((uint8_t *)whole.data, whole.size)
                                      : header_block_survey(part.headers, part.headers_len);
    buf_fini(&whole);
    return survey.fields > HEADER_FIELDS_MAX ? "there are too many header fields"
           : survey.lengths > 1              ? "Content-Length is given twice"
                                             : NULL;
}

static bool is_control(const h2o_http2_frame_t *frame)
{
    if (frame->type != H2O_HTTP2_FRAME_TYPE_DATA)
        return frame->type != H2O_HTTP2_FRAME_TYPE_HEADERS;
    return frame->length == 0 && !(frame->flags & H2O_HTTP2_FRAME_FLAG_END_STREAM);
}

/* What a frame's effect is measured against. */
struct tally {
    h2o_http2_conn_num_streams_t streams;
    uint32_t last_stream;
    size_t output;
};

static struct tally tally_of(const h2o_http2_conn_t *connection)
{
    return (struct tally){connection->num_streams.pull, connection->pull_stream_ids.max_open,
                          connection->_write.buf->size};
}

static bool has_dropped_request(struct tally before, struct tally after)
{
    uint32_t expected = before.streams.open + (after.last_stream != before.last_stream);
    bool was_answered = after.streams.send_body < before.streams.send_body;
    return after.streams.open < expected && !was_answered;
}

static bool has_written(const h2o_http2_conn_t *connection, size_t start, uint8_t type)
{
    const h2o_buffer_t *output = connection->_write.buf;
    return output->size > start && (uint8_t)output->bytes[start + 3] == type;
}

/* h2o ignores a client's limit on the table of header fields. A table of nothing is within any. */
static void heed_table_size(h2o_http2_conn_t *connection)
{
    h2o_hpack_header_table_t *table = &connection->_output_header_table;
    if (connection->peer_settings.header_table_size >= table->hpack_max_capacity)
        return;
    h2o_hpack_dispose_header_table(table);
    *table = (h2o_hpack_header_table_t){0};
    watch_of(connection->sock)->owes_table_size = true;
}

static ssize_t on_input(h2o_http2_conn_t *connection, const uint8_t *bytes, size_t size,
                        const char **cause);

static ssize_t let_h2o_parse(h2o_http2_conn_t *connection, const uint8_t *bytes, size_t size,
                             const char **cause)
{
    struct socket_watch *watch = watch_of(connection->sock);
    ssize_t taken = watch->parse(connection, bytes, size, cause);
    if (connection->_read_expect != on_input)
        watch->parse = connection->_read_expect;
    connection->_read_expect = on_input;
    watch->has_preface |= taken > 0;
    heed_table_size(connection);

    /* While it shuts down, h2o takes nothing of a CONTINUATION, and would be asked for ever. */
    return taken != 0 ? taken : H2O_HTTP2_ERROR_REFUSED_STREAM;
}

static ssize_t on_input(h2o_http2_conn_t *connection, const uint8_t *bytes, size_t size,
                        const char **cause)
{
    struct socket_watch *watch = watch_of(connection->sock);
    if (!watch->has_preface)
        return let_h2o_parse(connection, bytes, size, cause);
    h2o_http2_frame_t frame;
    ssize_t taken = h2o_http2_decode_frame(&frame, bytes, size, &H2O_HTTP2_SETTINGS_HOST, cause);
    if (taken < 0)
        return taken;

    bool has_headers = frame.type == H2O_HTTP2_FRAME_TYPE_HEADERS || connection->_headers_unparsed;
    const char *excess = has_headers ? judge_headers(connection, &frame) : NULL;
    if (excess != NULL)
        return refuse(connection, cause, excess);
    if (is_control(&frame) && !frame_budget_spend_control(&watch->budget, clock_steady_us() / 1000))
        return refuse(connection, cause, "there are too many control frames");
    if (frame.type > H2O_HTTP2_FRAME_TYPE_CONTINUATION && !has_headers)
        return taken; /* h2o would print a line for each */

    struct tally before = tally_of(connection);
    taken = let_h2o_parse(connection, bytes, size, cause);
    if (has_dropped_request(before, tally_of(connection))) {
        if (!frame_budget_spend_reset(&watch->budget, clock_steady_us() / 1000))
            return refuse(connection, cause, "too many requests were reset");
    } else if (has_written(connection, before.output, H2O_HTTP2_FRAME_TYPE_RST_STREAM) &&
               !frame_budget_spend_control(&watch->budget, clock_steady_us() / 1000)) {
        return refuse(connection, cause, "too many frames are for closed streams");
    }
    return taken;
}

/* A new connection. ---------------------------------------------------------------------------- */

/* h2o would parse at once what has been read, so that is hidden until the watch is in place. */
static void serve_http2(h2o_socket_t *socket, struct timeval now)
{
    struct socket_watch *watch = watch_of(socket);
    size_t read = socket->input->size;
    socket->input->size = 0;
    h2o_http2_accept(watch->accepting, socket, now);
    socket->input->size = read;

    /* h2o searches its table for each header field, and most of it would be spent request ids. */
    h2o_http2_conn_t *connection = socket->data;
    h2o_hpack_header_table_t *table = &connection->_output_header_table;
    table->hpack_max_capacity = table->hpack_capacity;
    table->hpack_capacity = HEADER_TABLE_BYTES;
    watch->parse = connection->_read_expect;
    connection->_read_expect = on_input;
    socket->_cb.read(socket, NULL);
}

static void on_first_bytes(h2o_socket_t *socket, const char *failure)
{
    static const char preface[] = "PRI * HTTP/2";
    if (failure != NULL) {
        h2o_socket_close(socket);
        return;
    }
    h2o_accept_ctx_t *accepting = watch_of(socket)->accepting;
    struct timeval now = *h2o_get_timestamp(accepting->ctx, NULL, NULL);
    size_t known = MIN(socket->input->size, strlen(preface));
    if (known > 0 && memcmp(socket->input->bytes, preface, known) != 0)
        h2o_http1_accept(accepting, socket, now);
    else if (known == strlen(preface))
        serve_http2(socket, now);
    else
        h2o_socket_read_start(socket, on_first_bytes);
}

void serve_socket(h2o_accept_ctx_t *accepting, h2o_socket_t *socket, struct socket_watch *watch,
                  void (*on_closed)(void *watch))
{
    watch->accepting = accepting;
    socket->on_close.cb = on_closed;
    socket->on_close.data = watch;
    if (accepting->ssl_ctx != NULL)
        h2o_socket_ssl_handshake(socket, accepting->ssl_ctx, NULL, on_first_bytes);
    else
        on_first_bytes(socket, NULL);
}

/* Requests and answers. ------------------------------------------------------------------------ */

static bool starts_with(const char *line, const char *end, const char *name)
{
    size_t size = strlen(name);
    return (size_t)(end - line) > size && strncasecmp(line, name, size) == 0 &&
           strchr(": \t", line[size]) != NULL;
}

/* h2o drops these headers, but the head stays in the socket's buffer until the request ends. */
bool has_conflicting_lengths(const h2o_req_t *request)
{
    if (request->version >= 0x200)
        return false;
    const h2o_buffer_t *input = socket_of(request)->input;
    const char *end = input->bytes + input->size;
    const char *line = input->bytes + strspn(input->bytes, "\r\n");
    int stated = 0;
    while ((line = memchr(line, '\n', (size_t)(end - line))) != NULL && ++line < end &&
           *line != '\r' && *line != '\n')
        stated +=
            starts_with(line, end, "content-length") + starts_with(line, end, "transfer-encoding");
    return stated > (request->entity.base != NULL);
}

/* Puts HPACK's "the table now holds nothing" at the start of the header block at `start`. */
static void announce_table_size(h2o_http2_conn_t *connection, size_t start)
{
    h2o_buffer_t **output = &connection->_write.buf;
    h2o_buffer_reserve(output, 1);
    uint8_t *frame = (uint8_t *)(*output)->bytes + start;
    uint8_t *block = frame + H2O_HTTP2_FRAME_HEADER_SIZE;
    memmove(block + 1, block, (*output)->size++ - start - H2O_HTTP2_FRAME_HEADER_SIZE);
    *block = 0x20;
    h2o_http2_encode24u(frame, h2o_http2_decode24u(frame) + 1);
    watch_of(connection->sock)->owes_table_size = false;
}

void send_answer(h2o_req_t *request, h2o_iovec_t bytes, h2o_send_state_t state)
{
    struct socket_watch *watch = watch_of_request(request);
    h2o_http2_conn_t *owing = watch->owes_table_size ? (h2o_http2_conn_t *)request->conn : NULL;
    size_t start = owing != NULL ? owing->_write.buf->size : 0;
    frame_budget_earn(&watch->budget, bytes.len);
    h2o_send(request, &bytes, bytes.len > 0, state);
    if (owing != NULL && has_written(owing, start, H2O_HTTP2_FRAME_TYPE_HEADERS))
        announce_table_size(owing, start);
}

/* h2o's own rule for a stream's turn at the output. It closes a finished one after the write. */
static int take_turn(h2o_http2_scheduler_openref_t *turn, int *has_more, void *context)
{
    h2o_http2_conn_t *connection = context;
    h2o_http2_stream_t *stream = CONTAINER_OF(turn, h2o_http2_stream_t, _refs.scheduler);
    h2o_http2_stream_send_pending_data(connection, stream);
    bool is_taken = !h2o_http2_stream_has_pending_data(stream) &&
                    stream->state != H2O_HTTP2_STREAM_STATE_SEND_BODY_IS_FINAL;
    if (is_taken)
        h2o_linklist_insert(&connection->_write.streams_to_proceed, &stream->_refs.link);
    *has_more = !is_taken && h2o_http2_window_get_window(&stream->output_window) > 0;
    return h2o_http2_conn_get_buffer_window(connection) > 0 ? 0 : -1;
}

/*
 * h2o would copy at the end of the turn, when later pages have pushed this one out of the CPU's
 * cache. Nothing is copied during a write, whose end would close streams that it did not send.
 */
bool copy_answer_now(h2o_req_t *request, size_t size)
{
    if (request->version < 0x200)
        return false;
    h2o_http2_conn_t *connection = (h2o_http2_conn_t *)request->conn;
    size_t held = connection->_write.buf->size;
    if (connection->state != H2O_HTTP2_CONN_STATE_OPEN ||
        connection->_write.buf_in_flight != NULL || held + size > COPIED_BYTES_MAX)
        return false;

    /* Room for the answers to come, since a buffer that grows later must be moved. */
    const h2o_http2_conn_num_streams_t *streams = &connection->num_streams.pull;
    size_t answers = 1 + streams->half_closed - streams->send_body;
    h2o_buffer_reserve(&connection->_write.buf, MIN(answers * size, COPIED_BYTES_MAX - held));
    if (h2o_http2_conn_get_buffer_window(connection) > 0)
        h2o_http2_scheduler_run(&connection->scheduler, take_turn, connection);
    const h2o_http2_stream_t *stream = CONTAINER_OF(request, h2o_http2_stream_t, req);
    return stream->state == H2O_HTTP2_STREAM_STATE_END_STREAM;
}

static size_t buffer_size(const h2o_buffer_t *buffer)
{
    return buffer != NULL && buffer->bytes != NULL ? buffer->capacity : 0;
}

static size_t head_size(const h2o_req_t *request)
{
    size_t size = sizeof *request + request->input.path.len;
    for (size_t i = 0; i < request->headers.size; i++) {
        const h2o_header_t *header = &request->headers.entries[i];
        size += sizeof *header + header->name->len + header->value.len;
    }
    return size;
}

static int visit_http1(h2o_req_t *request, void *context)
{
    held_request_fn **visit = context;
    h2o_socket_t *socket = socket_of(request);
    if (socket->input->size > 0)
        (*visit)(watch_of(socket), head_size(request) + buffer_size(socket->input));
    return 0;
}

static int visit_http2(h2o_req_t *request, void *context)
{
    held_request_fn **visit = context;
    const h2o_http2_conn_t *connection = (const h2o_http2_conn_t *)request->conn;
    const h2o_http2_stream_t *stream = CONTAINER_OF(request, h2o_http2_stream_t, req);
    if (stream->state == H2O_HTTP2_STREAM_STATE_IDLE)
        return 0;
    size_t bytes = head_size(request) + buffer_size(stream->_req_body);
    if (stream->state == H2O_HTTP2_STREAM_STATE_RECV_HEADERS)
        bytes += buffer_size(connection->_headers_unparsed);
    (*visit)(watch_of(connection->sock), bytes);
    return 0;
}

void visit_held_requests(h2o_context_t *context, held_request_fn *visit)
{
    context->globalconf->http1.callbacks.foreach_request(context, visit_http1, (void *)&visit);
    context->globalconf->http2.callbacks.foreach_request(context, visit_http2, (void *)&visit);
}

void reset_http2_request(h2o_req_t *request)
{
    h2o_http2_conn_t *connection = (h2o_http2_conn_t *)request->conn;
    h2o_http2_stream_t *stream = CONTAINER_OF(request, h2o_http2_stream_t, req);
    if (connection->state == H2O_HTTP2_CONN_STATE_IS_CLOSING)
        return;
    h2o_http2__encode_rst_stream_frame(&connection->_write.buf, stream->stream_id,
                                       -H2O_HTTP2_ERROR_CANCEL);
    h2o_http2_conn_request_write(connection);
    h2o_http2_stream_reset(connection, stream);
}

void dispose_context(h2o_context_t *context)
{
    h2o_timeout_unlink(&context->http2._graceful_shutdown_timeout);
    h2o_context_dispose(context);
    free(context->queue); /* h2o 2.2 destroys it but does not free it */
}

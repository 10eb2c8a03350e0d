#include "http/h2o_private.h"

#include <h2o/http2.h>
#include <h2o/http2_internal.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "base/mem.h"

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
    h2o_socket_t *socket = request->conn->callbacks->get_socket(request->conn);
    if (socket->input->size > 0)
        (*visit)(socket, head_size(request) + buffer_size(socket->input));
    return 0;
}

static int visit_http2(h2o_req_t *request, void *context)
{
    held_request_fn **visit = context;
    const h2o_http2_conn_t *connection = (const h2o_http2_conn_t *)request->conn;
    const h2o_http2_stream_t *stream = CONTAINER_OF(request, h2o_http2_stream_t, req);
    bool upgrading = connection->sock == NULL;
    if (upgrading || stream->state == H2O_HTTP2_STREAM_STATE_IDLE)
        return 0;
    size_t bytes = head_size(request) + buffer_size(stream->_req_body);
    if (stream->state == H2O_HTTP2_STREAM_STATE_RECV_HEADERS)
        bytes += buffer_size(connection->_headers_unparsed);
    (*visit)(connection->sock, bytes);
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

static ssize_t write_unless_skipped_frame(void *cookie, const char *text, size_t size)
{
    (void)cookie;
    static const char noise[] = "skipping frame";
    bool is_noise = size >= strlen(noise) && memcmp(text, noise, strlen(noise)) == 0;
    return is_noise ? (ssize_t)size : write(STDERR_FILENO, text, size);
}

void hide_skipped_frames(void)
{
    FILE *filtered = mem_check(
        fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_unless_skipped_frame}));
    setbuf(filtered, NULL);
    stderr = filtered;
}

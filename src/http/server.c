#include "http/server.h"

#include <errno.h>
#include <h2o.h>
#include <h2o/http2.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/mem.h"
#include "http/connections.h"
#include "http/console.h"
#include "http/cors.h"
#include "http/h2o_private.h"
#include "http/handlers.h"
#include "http/listen.h"

enum {
    /* Above the API's own limit, because h2o can only reset an HTTP/2 stream where we send 413. */
    BUFFERED_BODY_MAX = 16 * REQUEST_BODY_MAX,
    /* Longer than the ten minutes for which some load balancers keep one, so that they close it. */
    IDLE_TIMEOUT_MS = 620 * 1000,
    PENDING_RETRY_MS = 20,
    ACCEPTS_PER_TURN = 64,
    ACCEPT_PAUSE_MS = 50,
    DESCRIPTORS_KEPT = 1024,
    ADMIN_CONNECTIONS = 32,
    ADMIN_CLIENT_MEMORY = 16 << 20,
    START_GRACE_US = 2000 * 1000,
    STOP_GRACE_US = 200 * 1000, /* for requests that are already on the wire */
};

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

/* h2o keeps up to 16 spare HTTP/2 buffers a thread, in a list that nothing outside it can reach. */
const char *__lsan_default_suppressions(void)
{
    return "leak:h2o_mem_alloc_recycle";
}
#endif

struct http_port {
    enum port kind;
    h2o_globalconf_t config;
    SSL_CTX *tls;
    struct auth *auth;
    struct connection_limits limits; /* for each thread */
    int sockets[];
};

struct http_server {
    h2o_context_t context;
    h2o_accept_ctx_t accepting;
    h2o_socket_t *listener;
    const struct http_port *port;
    struct exchanges exchanges;
    struct stream_hub *streams;
    struct vitals *vitals;
    struct console *console;
    struct connections *connections;
    struct lio_timer pause; /* runs while no connection can be taken */
    bool out_of_descriptors;
    int64_t started_us;
};

static struct bytes bytes_of(h2o_iovec_t vector)
{
    return (struct bytes){vector.base, vector.len};
}

static struct bytes *field_for(struct request *request, const h2o_iovec_t *name)
{
    static const struct bytes names[HEADER_COUNT] = {
        [HEADER_AUTHORIZATION] = {H2O_STRLIT("authorization")},
        [HEADER_IDEMPOTENCY_KEY] = {H2O_STRLIT("idempotency-key")},
        [HEADER_IF_NONE_MATCH] = {H2O_STRLIT("if-none-match")},
        [HEADER_IF_RANGE] = {H2O_STRLIT("if-range")},
        [HEADER_RANGE] = {H2O_STRLIT("range")},
        [HEADER_LAST_EVENT_ID] = {H2O_STRLIT("last-event-id")},
        [HEADER_ORIGIN] = {H2O_STRLIT("origin")},
        [HEADER_REQUEST_ID] = {H2O_STRLIT("x-request-id")},
    };
    for (size_t i = 0; i < HEADER_COUNT; i++)
        if (h2o_memis(name->base, name->len, names[i].data, names[i].size))
            return &request->headers[i];
    return NULL;
}

static bool read_headers(h2o_req_t *source, struct request *request, struct error *error)
{
    memset(request->headers, 0, sizeof request->headers);
    if (has_conflicting_lengths(source)) {
        source->http1_is_persistent = 0;
        return error_set(error, STATUS_INVALID,
                         "give only one Content-Length or one Transfer-Encoding");
    }
    for (size_t i = 0; i < source->headers.size; i++) {
        const h2o_header_t *header = &source->headers.entries[i];
        if (header->name == &H2O_TOKEN_CONTENT_ENCODING->buf &&
            !h2o_lcstris(header->value.base, header->value.len, H2O_STRLIT("identity")))
            return error_set(error, STATUS_INVALID,
                             "Content-Encoding is not supported; send the body as it is");
        struct bytes *field = field_for(request, header->name);
        if (field != NULL && field->data != NULL && field < &request->headers[HEADER_REQUEST_ID])
            return error_set(error, STATUS_INVALID, "the header %.*s is given twice",
                             (int)header->name->len, header->name->base);
        if (field != NULL)
            *field = bytes_of(header->value);
    }
    return true;
}

static lio_fn serve_again;

static void serve(struct exchange *exchange, h2o_req_t *source, bool is_new)
{
    struct http_server *server = CONTAINER_OF(source->conn->ctx, struct http_server, context);
    struct request request; /* not zeroed: most of it is room for parameters */
    request.exchange = exchange;
    request.service = server->exchanges.service;
    request.streams = server->streams;
    request.vitals = server->vitals;
    request.console = server->console;
    request.auth = server->port->auth;
    request.now_us = is_new ? exchange_started_us(exchange) : clock_steady_us();
    request.method = bytes_of(source->method);
    request.body = bytes_of(source->entity);

    struct error error;
    char *target = mem_copy(source->path.base, source->path.len);
    bool has_headers = read_headers(source, &request, &error);
    if (is_new)
        exchange_name(exchange, request.headers[HEADER_REQUEST_ID].data,
                      request.headers[HEADER_REQUEST_ID].size);
    if (is_new && server->port->kind == PORT_API)
        cors_add_headers(&request);
    bool taken = has_headers && target_parse(&request.target, target, source->path.len, &error) &&
                 dispatch(server->port->kind, &request, &error);
    if (!taken && error.status == STATUS_PENDING)
        exchange_retry(exchange, PENDING_RETRY_MS, serve_again);
    else if (!taken)
        exchange_fail(exchange, &error);
    free(target);
}

static void serve_again(void *exchange)
{
    if (exchange_source(exchange) != NULL)
        serve(exchange, exchange_source(exchange), false);
    else
        exchange_send_nothing(exchange, NULL);
}

static int on_request(h2o_handler_t *handler, h2o_req_t *source)
{
    (void)handler;
    struct http_server *server = CONTAINER_OF(source->conn->ctx, struct http_server, context);
    server->exchanges.in_handler = true;
    serve(exchange_new(&server->exchanges, source), source, true);
    server->exchanges.in_handler = false;
    return 0;
}

void http_init(const struct settings *settings)
{
    dispatch_init(settings);
    assets_init(settings);
}

static void configure(h2o_globalconf_t *config, enum port kind)
{
    h2o_config_init(config);
    config->server_name = h2o_iovec_init(H2O_STRLIT("feedd"));
    config->max_request_entity_size =
        BUFFERED_BODY_MAX +
        (kind == PORT_API && dispatch_takes_large_bodies() ? LARGE_BODY_MAX : 0);
    config->http1.req_timeout = IDLE_TIMEOUT_MS;
    config->http1.upgrade_to_http2 = 0; /* serve_socket() tells the two apart */
    config->http2.idle_timeout = IDLE_TIMEOUT_MS;
    h2o_hostconf_t *host =
        h2o_config_register_host(config, h2o_iovec_init(H2O_STRLIT("default")), 65535);
    h2o_create_handler(h2o_config_register_path(host, "/", 0), sizeof(h2o_handler_t))->on_req =
        on_request;
}

static bool open_port(struct http_port *port, const struct settings *settings, size_t threads,
                      struct error *error)
{
    if (port->kind == PORT_ADMIN)
        return listen_on(&settings->admin.listen, "admin.listen", port->sockets, threads, error);
    if (settings->api.tls_certificate != NULL) {
        port->tls = listen_tls_new(settings->api.tls_certificate, settings->api.tls_key, error);
        if (port->tls == NULL)
            return false;
        static const h2o_iovec_t protocols[] = {{(char *)"h2", 2}, {(char *)"http/1.1", 8}, {0}};
        h2o_ssl_register_alpn_protocols(port->tls, protocols);
    }
    return listen_on(&settings->api.listen, "api.listen", port->sockets, threads, error);
}

/* Some descriptors are kept from clients, so that feedd can always reach its servers. */
static size_t connections_per_thread(const struct settings *settings, size_t threads)
{
    size_t wanted = (size_t)settings->limits.connections;
    size_t descriptors = listen_raise_descriptor_limit();
    size_t kept = MAX(descriptors / 4, MIN(descriptors / 2, DESCRIPTORS_KEPT));
    size_t possible = MAX((descriptors - kept) / threads, 1);
    if (possible < wanted)
        log_warn("the limit on open files allows fewer connections than limits.connections",
                 "connections", LOG_NUMBER(possible));
    return MIN(wanted, possible);
}

static struct connection_limits limits_for(enum port kind, const struct settings *settings,
                                           size_t threads)
{
    bool admin = kind == PORT_ADMIN;
    return (struct connection_limits){
        .count = admin ? ADMIN_CONNECTIONS : connections_per_thread(settings, threads),
        .bytes = admin ? ADMIN_CLIENT_MEMORY : (size_t)settings->limits.client_memory,
        .timeout_ms = settings->api.client_timeout_ms,
    };
}

struct http_port *http_port_new(enum port kind, struct process *process, size_t threads,
                                struct error *error)
{
    struct http_port *port = mem_new(sizeof *port + threads * sizeof *port->sockets);
    port->kind = kind;
    port->auth = auth_new(process->settings, process->tokens, kind == PORT_API);
    port->limits = limits_for(kind, process->settings, threads);
    configure(&port->config, kind);
    if (!open_port(port, process->settings, threads, error)) {
        http_port_free(port);
        return NULL;
    }
    return port;
}

void http_port_free(struct http_port *port)
{
    if (port == NULL)
        return;
    h2o_config_dispose(&port->config);
    SSL_CTX_free(port->tls);
    auth_free(port->auth);
    free(port);
}

static void on_connections_waiting(h2o_socket_t *listener, const char *failure);

static void resume_accepting(void *context)
{
    const struct http_server *server = context;
    h2o_socket_read_start(server->listener, on_connections_waiting);
}

/* A listener stays readable while a connection waits, so the loop would spin on it. */
static void pause_accepting(struct http_server *server)
{
    h2o_socket_read_stop(server->listener);
    lio_timer_start(server->exchanges.service->loop, &server->pause, ACCEPT_PAUSE_MS,
                    resume_accepting, server);
}

static void on_out_of_descriptors(struct http_server *server, int cause)
{
    if (!server->out_of_descriptors)
        log_warn("cannot accept connections; closing quiet ones", "cause", strerror(cause));
    server->out_of_descriptors = true;
    for (int i = 0; i < ACCEPTS_PER_TURN && connections_close_quietest(server->connections); i++)
        continue;
    pause_accepting(server);
}

static bool accept_one(struct http_server *server)
{
    if (!connections_have_room(server->connections)) {
        pause_accepting(server);
        return false;
    }
    h2o_socket_t *socket = h2o_evloop_socket_accept(server->listener);
    if (socket != NULL) {
        connections_add(server->connections, socket);
    } else if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
        on_out_of_descriptors(server, errno);
    } else {
        server->out_of_descriptors = false;
    }
    return socket != NULL;
}

/* A client that comes just after a restart is better served late than refused. */
static bool is_about_to_be_ready(const struct http_server *server)
{
    return server->port->kind == PORT_API && !service_is_ready(server->exchanges.service) &&
           clock_steady_us() - server->started_us < START_GRACE_US;
}

static void on_connections_waiting(h2o_socket_t *listener, const char *failure)
{
    (void)failure;
    if (is_about_to_be_ready(listener->data)) {
        pause_accepting(listener->data);
        return;
    }
    for (int i = 0; i < ACCEPTS_PER_TURN && accept_one(listener->data); i++)
        continue;
}

/* Where descriptors are short, streams must still leave connections for other requests. */
static int64_t streams_per_thread(const struct http_port *port, const struct settings *settings)
{
    int64_t connections = (int64_t)port->limits.count;
    return connections < settings->limits.connections
               ? MIN(settings->limits.streams, connections * 3 / 4)
               : settings->limits.streams;
}

struct http_server *http_server_start(struct http_port *port, size_t thread,
                                      struct service *service)
{
    h2o_loop_t *loop = lio_loop_h2o(service->loop);
    struct http_server *server = mem_new(sizeof *server);
    server->port = port;
    server->started_us = clock_steady_us();
    server->exchanges = (struct exchanges){.service = service, .counted = port->kind == PORT_API};
    server->streams = stream_hub_new(service, streams_per_thread(port, service->process->settings));
    server->vitals = port->kind == PORT_ADMIN ? vitals_new(service) : NULL;
    server->console = port->kind == PORT_ADMIN ? console_new(service) : NULL;
    h2o_context_init(&server->context, loop, &port->config);
    server->accepting = (h2o_accept_ctx_t){
        .ctx = &server->context, .hosts = port->config.hosts, .ssl_ctx = port->tls};
    server->connections = connections_new(service->loop, &server->accepting, port->limits);
    server->listener =
        h2o_evloop_socket_create(loop, port->sockets[thread], H2O_SOCKET_FLAG_DONT_READ);
    server->listener->data = server;
    resume_accepting(server);
    return server;
}

void http_server_stop(struct http_server *server)
{
    const struct service *service = server->exchanges.service;
    while (accept_one(server))
        continue;
    lio_timer_stop(service->loop, &server->pause);
    h2o_socket_close(server->listener);
    server->exchanges.closing = true;
    stream_hub_close(server->streams);
    h2o_context_request_shutdown(&server->context);

    int64_t grace_ends_us = clock_steady_us() + STOP_GRACE_US;
    int64_t patience_ends_us = grace_ends_us + 1000 * service->process->settings->api.timeout_ms;
    while (!connections_are_closed(server->connections) || server->exchanges.unanswered > 0) {
        if (clock_steady_us() > patience_ends_us)
            connections_shut(server->connections, SHUT_RDWR);
        else if (clock_steady_us() > grace_ends_us && server->exchanges.unsent == 0)
            connections_shut(server->connections, SHUT_RD);
        lio_loop_turn(service->loop, 10);
    }
    stream_hub_free(server->streams);
    if (server->vitals != NULL)
        vitals_free(server->vitals);
    console_free(server->console);
    connections_free(server->connections);
    buf_fini(&server->exchanges.last_problem.body);
    compression_fini(&server->exchanges.compression);
    dispose_context(&server->context);
    free(server);
}

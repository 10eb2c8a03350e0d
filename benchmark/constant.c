/* constant PORT: libh2o on loopback, giving one fixed redirect. It is the floor for a short link.
 */
#include <h2o.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>

static h2o_accept_ctx_t accepting;

static int on_request(h2o_handler_t *handler, h2o_req_t *request)
{
    (void)handler;
    request->res.status = 302;
    request->res.reason = "Found";
    request->res.content_length = 0;
    h2o_add_header(&request->pool, &request->res.headers, H2O_TOKEN_LOCATION, NULL,
                   H2O_STRLIT("https://far.example/article/0"));
    h2o_send_inline(request, "", 0);
    return 0;
}

static void on_connection(h2o_socket_t *listener, const char *failure)
{
    h2o_socket_t *socket = failure == NULL ? h2o_evloop_socket_accept(listener) : NULL;
    if (socket != NULL)
        h2o_accept(&accepting, socket);
}

int main(int argc, char **argv)
{
    static h2o_globalconf_t config;
    static h2o_context_t context;
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(argc == 2 ? (uint16_t)strtol(argv[1], NULL, 10) : 0),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(fd, SOMAXCONN) != 0) {
        perror("constant");
        return 1;
    }
    h2o_config_init(&config);
    h2o_hostconf_t *host =
        h2o_config_register_host(&config, h2o_iovec_init(H2O_STRLIT("default")), 65535);
    h2o_create_handler(h2o_config_register_path(host, "/", 0), sizeof(h2o_handler_t))->on_req =
        on_request;
    h2o_context_init(&context, h2o_evloop_create(), &config);
    accepting = (h2o_accept_ctx_t){.ctx = &context, .hosts = config.hosts};
    h2o_socket_read_start(h2o_evloop_socket_create(context.loop, fd, H2O_SOCKET_FLAG_DONT_READ),
                          on_connection);
    puts("listening");
    fflush(stdout);
    for (;;)
        h2o_evloop_run(context.loop, INT32_MAX);
}

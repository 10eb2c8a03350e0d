/*
 * The main thread ticks, serves the admin port and waits for a signal. It goes on ticking while the
 * other threads stop, since their last requests still need a fresh view.
 */
#include "app/app.h"

#include <errno.h>
#include <loopio/watch.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "app/thread.h"
#include "base/log.h"
#include "base/mem.h"
#include "service/sync/ticker.h"

enum {
    TURN_MAX_MS = 60 * 1000
};

struct app {
    const struct role *role;
    const struct settings *settings;
    struct process process;
    struct http_port *api_port;
    struct http_port *admin_port;
    struct buf url;
    int signals;
    bool signalled;
    struct lio_loop *loop;
    struct loop_thread **threads;
    size_t thread_count;
    size_t threads_ended;
};

/* Where `feedctl` can reach this API. */
static void describe_url(const struct settings *settings, struct buf *url)
{
    char hostname[256] = "";
    const char *host = settings->api.listen.host;
    if ((strcmp(host, "0.0.0.0") == 0 || strcmp(host, "::") == 0) &&
        gethostname(hostname, sizeof hostname - 1) == 0)
        host = hostname;
    bool ipv6 = strchr(host, ':') != NULL;
    buf_printf(url, "%s://%s%s%s:%d", settings->api.tls_certificate != NULL ? "https" : "http",
               ipv6 ? "[" : "", host, ipv6 ? "]" : "", settings->api.listen.port);
}

static bool open_ports(struct app *app, struct error *error)
{
    if (app->role->serves_api) {
        app->api_port =
            http_port_new(PORT_API, &app->process, (size_t)app->settings->api.threads, error);
        if (app->api_port == NULL)
            return false;
        describe_url(app->settings, &app->url);
    }
    app->admin_port = http_port_new(PORT_ADMIN, &app->process, 1, error);
    return app->admin_port != NULL;
}

static void start_threads(struct app *app)
{
    size_t api = app->role->serves_api ? (size_t)app->settings->api.threads : 0;
    app->thread_count = api + (app->role->works ? (size_t)app->settings->worker.threads : 0);
    app->threads = mem_new_array(app->thread_count, sizeof(struct loop_thread *));
    for (size_t i = 0; i < app->thread_count; i++)
        app->threads[i] = thread_start(&app->process, i < api ? app->api_port : NULL, i);
}

static void on_thread_ended(void *context)
{
    struct app *app = context;
    app->threads_ended++;
}

static void stop_threads(struct app *app)
{
    for (size_t i = 0; i < app->thread_count; i++)
        thread_ask_to_stop(app->threads[i], app->loop, on_thread_ended, app);
    while (app->threads_ended < app->thread_count)
        lio_loop_turn(app->loop, TURN_MAX_MS);
    for (size_t i = 0; i < app->thread_count; i++)
        thread_free(app->threads[i]);
    free((void *)app->threads);
}

static void on_signal(void *context)
{
    struct app *app = context;
    struct signalfd_siginfo info;
    if (read(app->signals, &info, sizeof info) != sizeof info)
        return;
    if (info.ssi_signo == SIGHUP)
        log_warn("SIGHUP does nothing; `feedctl config reload` applies the live settings");
    else
        app->signalled = true;
}

static void run(struct app *app)
{
    app->loop = lio_loop_new();
    struct lio_watch *signals =
        mem_check(lio_watch_new(app->loop, app->signals, on_signal, NULL, app));
    struct service service;
    service_init(&service, &app->process, app->loop);
    struct ticker *ticker = ticker_start(&app->process, app->loop, app->role->name, app->url.data);
    struct http_server *admin = http_server_start(app->admin_port, 0, &service);
    start_threads(app);
    log_info("started", "role", app->role->name, "version", FEEDD_VERSION, "url", app->url.data);

    while (!app->signalled)
        lio_loop_turn(app->loop, TURN_MAX_MS);

    log_info("stopping");
    app->process.stopping = true;
    stop_threads(app);
    http_server_stop(admin);
    ticker_stop(ticker);
    service_fini(&service);
    lio_watch_free(signals);
    lio_loop_free(app->loop);
    log_info("stopped");
}

/* Before any thread starts, so that each inherits the mask. */
static int catch_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    signal(SIGPIPE, SIG_IGN);
    return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

bool app_run(const struct role *role, const struct settings *settings, struct error *error)
{
    struct app app = {.role = role, .settings = settings, .signals = catch_signals()};
    if (app.signals < 0)
        return error_set(error, STATUS_INTERNAL, "cannot catch signals: %s", strerror(errno));
    http_init(settings);
    if (!process_init(&app.process, settings, error))
        return false;
    bool open = open_ports(&app, error);
    if (open)
        run(&app);
    if (app.process.has_given_up)
        *error = app.process.failure;
    http_port_free(app.admin_port);
    http_port_free(app.api_port);
    process_fini(&app.process);
    buf_fini(&app.url);
    close(app.signals);
    return open && !app.process.has_given_up;
}

#include "run.h"

#include <assert.h>
#include <err.h>
#include <jansson.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/mem.h"
#include "connection.h"

enum {
    SECOND_US = 1000 * 1000,
    LOOK_PAUSE_US = 1000, /* between looks for a post, or a tenth of its age if that is more */
    WAIT_MAX_US = SECOND_US / 10,
    PATIENCE_US = 30 * SECOND_US,
};

struct request {
    struct call call;
    struct run *run;
    struct connection *connection;
    enum kind kind;
    size_t line;
    int64_t start_us;
    char sought[32];      /* the id of a watched post, in its quotes */
    int64_t look_us;      /* when to look for it next */
    struct visit visit;   /* whose requests all use this struct, one after another */
    bool sampled;         /* the visit is */
    struct buf bodies;    /* lines for plan.bodies, which are written at the end */
    struct request *next; /* among the spare, the pausing or the thinking */
};

struct run {
    const struct plan *plan;
    struct connection *connections[CONNECTIONS_MAX];
    size_t connection_count;
    int epoll;
    int64_t start_us;
    int64_t answered_us;
    size_t pages; /* or visits, begun so far */
    size_t posts;
    size_t open;
    size_t pages_answered;
    struct request *spare;
    struct request *pausing;
    struct visitors visitors;
    double visit_due_us;      /* since the start */
    struct request *thinking; /* visits between two requests, the one that is due soonest first */
    struct request *last_thinking;
};

static bool has_visits(const struct run *run)
{
    return run->plan->habits.depth > 0;
}

static int64_t next_due_us(const struct run *run)
{
    if (run->plan->rate == 0)
        return clock_steady_us();
    if (has_visits(run))
        return run->start_us + (int64_t)run->visit_due_us;
    double seconds = (double)(run->pages + run->posts) / run->plan->rate;
    return run->start_us + (int64_t)(seconds * SECOND_US);
}

static bool has_more(const struct run *run)
{
    const struct plan *plan = run->plan;
    return !*plan->stop && run->pages + run->posts < plan->count &&
           (double)(next_due_us(run) - run->start_us) < plan->seconds * SECOND_US;
}

static struct request *take_request(struct run *run)
{
    struct request *request = run->spare;
    if (request == NULL)
        return mem_new(sizeof *request);
    run->spare = request->next;
    return request;
}

static void on_answer(struct call *call);
static void on_visit_answer(struct call *call);

static void choose_request(struct run *run, struct request *request)
{
    const struct plan *plan = run->plan;
    bool post =
        (double)(run->posts + 1) <= plan->post_share * (double)(run->pages + run->posts + 1);
    const struct script *script = post ? &plan->posts : &plan->pages;
    request->kind = post ? KIND_POST : KIND_PAGE;
    request->line = (post ? run->posts++ : run->pages++) % script->count;
    const struct line *line = &script->lines[request->line];
    request->call = (struct call){line->path, line->token, line->body, on_answer,
                                  .answer = request->call.answer};
}

/* At a fixed rate, visits arrive as a Poisson process, as pgbench's transactions do. */
static void choose_visit(struct run *run, struct request *request)
{
    const struct plan *plan = run->plan;
    size_t reader = run->pages % plan->pages.count;
    if (plan->rate > 0) {
        reader = (size_t)(erand48(run->visitors.random) * (double)plan->pages.count);
        run->visit_due_us -= log(1 - erand48(run->visitors.random)) / plan->rate * SECOND_US;
    }
    request->sampled = run->pages++ % plan->sample == 0;
    request->call.done = on_visit_answer;
    visit_begin(&request->visit, &run->visitors, reader, &request->call);
}

static void begin(struct run *run, struct connection *connection)
{
    struct request *request = take_request(run);
    request->run = run;
    request->connection = connection;
    request->start_us = next_due_us(run);
    if (has_visits(run))
        choose_visit(run, request);
    else
        choose_request(run, request);
    run->open++;
    connection_send(connection, &request->call);
}

static bool succeeded(const struct request *request)
{
    return request->call.status / 100 == 2;
}

static void write_down(struct request *request, bool sampled)
{
    const struct run *run = request->run;
    const struct call *call = &request->call;
    enum kind kind = request->kind;
    struct record record = {request->start_us, run->answered_us, kind, call->status};
    fwrite(&record, sizeof record, 1, run->plan->records);

    bool is_new_post = kind == KIND_POST || kind == KIND_REPLY || kind == KIND_REPOST;
    if (sampled || is_new_post || !succeeded(request)) {
        const char *body = call->answer.size > 0 ? call->answer.data
                           : kind == KIND_LIKE   ? request->visit.liked
                                                 : "";
        buf_printf(&request->bodies, "%d %zu %d %.*s\n", kind, request->line, call->status,
                   (int)strcspn(body, "\n"), body);
    }
}

static void start_watching(struct request *request, const char *watcher)
{
    struct call *call = &request->call;
    json_t *post = json_loadb(call->answer.data, call->answer.size, 0, NULL);
    const char *id = json_string_value(json_object_get(post, "id"));
    if (id == NULL)
        errx(1, "the answer to a post has no id");
    snprintf(request->sought, sizeof request->sought, "\"%s\"", id);
    json_decref(post);

    request->kind = KIND_SIGHTING;
    *call = (struct call){"/feed", watcher, .done = on_answer, .answer = call->answer};
    connection_send(request->connection, call);
}

static void pause_watching(struct request *request)
{
    struct run *run = request->run;
    int64_t age_us = run->answered_us - request->start_us;
    if (age_us > PATIENCE_US)
        errx(1, "the post %s has not reached a follower's first page", request->sought);
    request->look_us =
        run->answered_us + (age_us / 10 > LOOK_PAUSE_US ? age_us / 10 : LOOK_PAUSE_US);
    request->next = run->pausing;
    run->pausing = request;
}

static void end(struct request *request)
{
    struct run *run = request->run;
    if (request->bodies.size > 0)
        fputs(request->bodies.data, run->plan->bodies);
    request->bodies.size = 0;
    request->next = run->spare;
    run->spare = request;
    run->open--;
    if (run->plan->rate == 0 && has_more(run))
        begin(run, request->connection);
}

static void on_answer(struct call *call)
{
    struct request *request = CONTAINER_OF(call, struct request, call);
    struct run *run = request->run;
    run->answered_us = clock_steady_us();
    if (request->kind == KIND_SIGHTING && succeeded(request) &&
        memmem(call->answer.data, call->answer.size, request->sought, strlen(request->sought)) ==
            NULL) {
        pause_watching(request);
        return;
    }
    write_down(request,
               request->kind == KIND_PAGE && run->pages_answered++ % run->plan->sample == 0);
    bool posted = request->kind == KIND_POST && succeeded(request);
    const char *watcher = posted ? run->plan->posts.lines[request->line].watcher : NULL;
    if (watcher != NULL)
        start_watching(request, watcher);
    else
        end(request);
}

/* A visit ends at its first failure. */
static void on_visit_answer(struct call *call)
{
    struct request *request = CONTAINER_OF(call, struct request, call);
    struct run *run = request->run;
    run->answered_us = clock_steady_us();
    request->kind = request->visit.kind;
    request->line = request->visit.line;
    write_down(request, request->sampled);
    if (!succeeded(request) || !visit_advance(&request->visit, &run->visitors, call)) {
        end(request);
        return;
    }
    request->start_us = run->answered_us + run->plan->think_us;
    request->next = NULL;
    *(run->thinking != NULL ? &run->last_thinking->next : &run->thinking) = request;
    run->last_thinking = request;
}

/* Each send_ function sends what is due, and lowers `wake_us` to when more will be. */
static void send_continuations(struct run *run, int64_t now_us, int64_t *wake_us)
{
    while (run->thinking != NULL && run->thinking->start_us <= now_us) {
        struct request *request = run->thinking;
        run->thinking = request->next;
        connection_send(request->connection, &request->call);
    }
    if (run->thinking != NULL && run->thinking->start_us < *wake_us)
        *wake_us = run->thinking->start_us;
}

static void send_looks(struct run *run, int64_t now_us, int64_t *wake_us)
{
    for (struct request **link = &run->pausing; *link != NULL;) {
        struct request *request = *link;
        if (request->look_us <= now_us) {
            *link = request->next;
            connection_send(request->connection, &request->call);
        } else {
            link = &request->next;
            if (request->look_us < *wake_us)
                *wake_us = request->look_us;
        }
    }
}

static void add_connection(struct run *run)
{
    const struct numbers *ports = &run->plan->ports;
    uint16_t port = (uint16_t)ports->items[run->connection_count % ports->count];
    run->connections[run->connection_count++] = connection_new(port, run->epoll);
}

/* Requests take the plan's connections in turn. Where one is full, a further one stands in. */
static void begin_next(struct run *run)
{
    assert(run->plan->connections > 0);
    size_t chosen = (run->pages + run->posts) % run->plan->connections;
    for (size_t further = run->plan->connections;
         further < CONNECTIONS_MAX && connection_is_full(run->connections[chosen]); further++) {
        if (further == run->connection_count)
            add_connection(run);
        chosen = further;
    }
    begin(run, run->connections[chosen]);
}

static void send_scheduled(struct run *run, int64_t now_us, int64_t *wake_us)
{
    while (has_more(run) && next_due_us(run) <= now_us)
        begin_next(run);
    if (has_more(run) && next_due_us(run) < *wake_us)
        *wake_us = next_due_us(run);
}

/* It waits in ppoll(), because epoll_wait() counts only whole milliseconds. */
static void receive(const struct run *run, int64_t wait_us)
{
    struct pollfd watched = {.fd = run->epoll, .events = POLLIN};
    if (wait_us > 0 && ppoll(&watched, 1, &(struct timespec){.tv_nsec = wait_us * 1000}, NULL) <= 0)
        return;
    struct epoll_event events[CONNECTIONS_MAX];
    int count = epoll_wait(run->epoll, events, CONNECTIONS_MAX, 0);
    for (int i = 0; i < count; i++)
        connection_receive(events[i].data.ptr);
}

static void turn(struct run *run)
{
    int64_t now_us = clock_steady_us();
    int64_t wake_us = now_us + WAIT_MAX_US;
    if (run->open > 0 && now_us - run->answered_us > PATIENCE_US)
        errx(1, "the server has stopped answering");
    send_continuations(run, now_us, &wake_us);
    send_looks(run, now_us, &wake_us);
    if (run->plan->rate > 0)
        send_scheduled(run, now_us, &wake_us);

    for (size_t i = 0; i < run->connection_count; i++)
        connection_flush(run->connections[i]);
    if (run->plan->rest_us > 0)
        usleep(run->plan->rest_us);
    receive(run, wake_us - clock_steady_us());
}

void run_plan(const struct plan *plan)
{
    struct run run = {.plan = plan, .epoll = epoll_create1(0)};
    run.visitors = (struct visitors){plan->habits, &plan->pages, &plan->posts,
                                     .random = {0, plan->seed & 0xffff, plan->seed >> 16}};
    while (run.connection_count < plan->connections)
        add_connection(&run);
    run.start_us = run.answered_us = clock_steady_us();
    for (size_t i = 0; plan->rate == 0 && i < plan->clients && has_more(&run); i++)
        begin_next(&run);
    while (run.open > 0 || has_more(&run))
        turn(&run);

    for (size_t i = 0; i < run.connection_count; i++)
        connection_free(run.connections[i]);
    close(run.epoll);
    while (run.spare != NULL) {
        struct request *request = take_request(&run);
        buf_fini(&request->call.answer);
        buf_fini(&request->bodies);
        visit_fini(&request->visit);
        free(request);
    }
}

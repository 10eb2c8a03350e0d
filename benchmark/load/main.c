/*
 * The benchmark's load generator. It does what h2load cannot: a token for each request, a mix of
 * pages and posts, whole visits, latency from the intended start, and the time until a post shows.
 *
 *     load NAME=VALUE...
 *
 * The names are the fields of struct plan and of its habits, with `port` once for each port. It
 * prints a line when it is about to start, and after that SIGTERM ends the run in good order.
 */
#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "run.h"

static volatile sig_atomic_t stop;

static void on_signal(int number)
{
    (void)number;
    stop = 1;
}

static double number_of(const char *name, const char *value, double least, double most)
{
    char *end;
    double number = strtod(value, &end);
    if (end == value || *end != '\0' || !(number >= least && number <= most))
        errx(2, "%s takes a number from %g to %g", name, least, most);
    return number;
}

static FILE *create(const char *path)
{
    FILE *file = fopen(path, "w");
    if (file == NULL)
        err(1, "%s", path);
    return file;
}

static void set_habit(struct habits *habits, const char *name, const char *value)
{
    if (strcmp(name, "scroll") == 0)
        habits->scroll = number_of(name, value, 0, 1);
    else if (strcmp(name, "like") == 0)
        habits->like = number_of(name, value, 0, 1);
    else if (strcmp(name, "post") == 0)
        habits->post = number_of(name, value, 0, 1);
    else if (strcmp(name, "reply") == 0)
        habits->reply = number_of(name, value, 0, 1);
    else if (strcmp(name, "repost") == 0)
        habits->repost = number_of(name, value, 0, 1);
    else if (strcmp(name, "depth") == 0)
        habits->depth = (size_t)number_of(name, value, 1, 1e6);
    else
        errx(2, "there is no option %s", name);
}

static void set(struct plan *plan, const char *name, const char *value)
{
    if (strcmp(name, "port") == 0)
        numbers_add(&plan->ports, (int64_t)number_of(name, value, 1, UINT16_MAX));
    else if (strcmp(name, "pages") == 0)
        script_load(&plan->pages, value);
    else if (strcmp(name, "posts") == 0)
        script_load(&plan->posts, value);
    else if (strcmp(name, "post_share") == 0)
        plan->post_share = number_of(name, value, 0, 1);
    else if (strcmp(name, "think_us") == 0)
        plan->think_us = (unsigned)number_of(name, value, 0, 1e6);
    else if (strcmp(name, "seed") == 0)
        plan->seed = (unsigned)number_of(name, value, 0, UINT32_MAX);
    else if (strcmp(name, "rate") == 0)
        plan->rate = number_of(name, value, 0, 1e7);
    else if (strcmp(name, "clients") == 0)
        plan->clients = (size_t)number_of(name, value, 1, 1e5);
    else if (strcmp(name, "connections") == 0)
        plan->connections = (size_t)number_of(name, value, 1, CONNECTIONS_MAX);
    else if (strcmp(name, "rest_us") == 0)
        plan->rest_us = (unsigned)number_of(name, value, 0, 1e5);
    else if (strcmp(name, "seconds") == 0)
        plan->seconds = number_of(name, value, 0, INFINITY);
    else if (strcmp(name, "count") == 0)
        plan->count = (size_t)number_of(name, value, 0, 1e12);
    else if (strcmp(name, "sample") == 0)
        plan->sample = (size_t)number_of(name, value, 1, 1e12);
    else if (strcmp(name, "records") == 0)
        plan->records = create(value);
    else if (strcmp(name, "bodies") == 0)
        plan->bodies = create(value);
    else
        set_habit(&plan->habits, name, value);
}

static void read_plan(struct plan *plan, char **arguments)
{
    for (; *arguments != NULL; arguments++) {
        char *value = *arguments;
        const char *name = strsep(&value, "=");
        set(plan, name, value != NULL ? value : "");
    }
    if (plan->ports.count == 0 || plan->records == NULL || plan->bodies == NULL)
        errx(2, "port, records and bodies are required");
    if ((plan->post_share > 0 && plan->posts.count == 0) ||
        (plan->post_share < 1 && plan->pages.count == 0))
        errx(2, "post_share calls for a script that is missing or empty");
    if (plan->habits.depth > 0 && (plan->pages.count == 0 || plan->posts.count == 0))
        errx(2, "visits need both scripts");
}

int main(int count, char **arguments)
{
    (void)count;
    struct plan plan = {.connections = 1,
                        .clients = 1,
                        .seconds = INFINITY,
                        .count = SIZE_MAX,
                        .sample = 1,
                        .stop = &stop};
    read_plan(&plan, arguments + 1);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = on_signal}, NULL);
    puts("starting");
    fflush(stdout);
    run_plan(&plan);

    if (fclose(plan.records) != 0 || fclose(plan.bodies) != 0)
        err(1, "cannot write the results");
    script_fini(&plan.pages);
    script_fini(&plan.posts);
    numbers_fini(&plan.ports);
    return 0;
}

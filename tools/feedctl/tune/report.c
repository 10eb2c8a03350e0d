#include "feedctl/tune/report.h"

#include <inttypes.h>
#include <math.h>

#include "base/quantity.h"
#include "feedctl/cli/terminal.h"

#define BAR "####################"

static void print_posters(const struct tuning *tuning)
{
    struct quantity_text window = quantity_format(QUANTITY_DURATION, tuning->request.window_ms);
    if (tuning->estimate.posters == POSTERS_RECENT)
        terminal_line(stdout, "who posts: as in the last %s", window.text);
    else if (tuning->estimate.posters == POSTERS_STORED)
        terminal_line(stdout, "who posts: as in all stored posts, since the last %s had too few",
                      window.text);
    else
        terminal_line(stdout, "who posts: every user alike, since too few posts are stored");
}

static void print_inputs(const struct tuning *tuning)
{
    const struct workload_estimate *estimate = &tuning->estimate;
    const struct workload_request *request = &tuning->request;
    terminal_line(stdout, "traffic:   %.1f pages a second (%s), %.1f posts a second (%s), for %s",
                  estimate->workload.pages, tuning_source_of(request->pages_a_day),
                  estimate->workload.posts, tuning_source_of(request->posts_a_day),
                  quantity_format(QUANTITY_DURATION, request->lasting_ms).text);
    terminal_line(stdout, "readers:   %.0f (%s), like %s", estimate->workload.readers,
                  tuning_source_of_readers(tuning),
                  estimate->readers_in_redis
                      ? "those who have a timeline"
                      : "all who follow someone, since nobody has a timeline");
    print_posters(tuning);
}

static const char *note_on(const struct tuning *tuning, size_t index)
{
    bool chosen = tuning->estimate.enough_traffic && index == tuning->chosen;
    bool slow = tuning->curve[index].delivery_ms > (double)tuning->delivery_ms;
    if (index == tuning->present)
        return chosen ? " now, recommended" : slow ? " now, too slow" : " now";
    return chosen ? " recommended" : slow ? " too slow" : "";
}

static void print_curve(const struct tuning *tuning)
{
    double most_cores = 0;
    for (size_t i = 0; i < tuning->count; i++)
        most_cores = fmax(most_cores, tuning->curve[i].cores);

    terminal_line(stdout, "%9s %9s %10s %6s %9s %8s %7s %7s", "", "authors", "deliveries", "pulls",
                  "largest", "its time", "Redis", "CPU");
    terminal_line(stdout, "%9s %9s %10s %6s %9s %8s %7s %7s", "threshold", "pulled", "a second",
                  "a page", "fan-out", "in ms", "in MB", "cores");
    for (size_t i = 0; i < tuning->count; i++) {
        const struct cost *cost = &tuning->curve[i];
        int length = (int)ceil((double)strlen(BAR) * cost->cores / most_cores);
        terminal_line(
            stdout, "%9" PRId64 " %9" PRId64 " %10.0f %6.1f %9" PRId64 " %8.0f %7.1f %7.3f %.*s%s",
            cost->threshold, cost->pulled_authors, cost->deliveries, cost->pulls,
            cost->largest_fan_out, cost->delivery_ms, cost->redis_bytes / (1 << 20), cost->cores,
            length, BAR, note_on(tuning, i));
    }
}

static void print_advice(const struct tuning *tuning)
{
    const struct cost *present = &tuning->curve[tuning->present];
    const struct cost *chosen = &tuning->curve[tuning->chosen];
    struct quantity_text bound = quantity_format(QUANTITY_DURATION, tuning->delivery_ms);
    double change = 100 * (chosen->cores / present->cores - 1);
    if (chosen == present)
        terminal_line(stdout,
                      "keep fanout.threshold=%" PRId64
                      ": it delivers within %s, and no other that does saves %d%% of the CPU",
                      present->threshold, bound.text, COST_WORTHWHILE_PERCENT);
    else
        terminal_line(stdout,
                      "set fanout.threshold=%" PRId64
                      ": the cheapest that delivers within %s, with %.0f%% %s CPU than now",
                      chosen->threshold, bound.text, fabs(change), change > 0 ? "more" : "less");
}

static void print_lack(const struct workload_estimate *estimate)
{
    terminal_line(stdout,
                  "too little traffic to recommend a threshold: the running processes have lately "
                  "served %.0f pages and %.0f posts",
                  estimate->seen_pages, estimate->seen_posts);
    terminal_line(stdout, "wait for %d of each, or give the rates with --pages and --posts",
                  WORKLOAD_ENOUGH);
}

void tuning_print(const struct tuning *tuning)
{
    print_inputs(tuning);
    putchar('\n');
    print_curve(tuning);
    putchar('\n');
    if (tuning->estimate.enough_traffic)
        print_advice(tuning);
    else
        print_lack(&tuning->estimate);
}

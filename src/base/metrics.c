#include "base/metrics.h"

#include <inttypes.h>
#include <stdatomic.h>

enum {
    SETS = 64
}; /* threads beyond this many share */

static const struct {
    const char *name;
    const char *labels;
    const char *help;
} metrics[] = {
#define X(metric, name, labels, help) [metric] = {name, labels, help},
    METRICS_TABLE(X)
#undef X
};

static struct counter_set {
    _Alignas(64) _Atomic uint64_t counts[METRIC_COUNT];
} sets[SETS];

unsigned metrics_thread_number(void)
{
    static atomic_uint threads_seen;
    static _Thread_local unsigned number;
    if (number == 0)
        number = ++threads_seen;
    return number;
}

void metrics_add(enum metric metric, uint64_t amount)
{
    atomic_fetch_add_explicit(&sets[metrics_thread_number() % SETS].counts[metric], amount,
                              memory_order_relaxed);
}

uint64_t metrics_total(enum metric metric)
{
    uint64_t sum = 0;
    for (int set = 0; set < SETS; set++)
        sum += sets[set].counts[metric];
    return sum;
}

void metrics_write_heading(struct buf *out, const char *name, const char *help, const char *type)
{
    buf_printf(out, "# HELP feedd_%s %s\n# TYPE feedd_%s %s\n", name, help, name, type);
}

void metrics_write_counters(struct buf *out)
{
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        if (metrics[metric].help[0] != '\0')
            metrics_write_heading(out, metrics[metric].name, metrics[metric].help, "counter");
        buf_printf(out, "feedd_%s%s %" PRIu64 "\n", metrics[metric].name, metrics[metric].labels,
                   metrics_total((enum metric)metric));
    }
}

void metrics_write_gauge(struct buf *out, const char *name, const char *help, double value)
{
    metrics_write_heading(out, name, help, "gauge");
    buf_printf(out, "feedd_%s %.15g\n", name, value);
}

/*
 * Keeps the dormant users true. A cluster has no log of openings, since a script there
 * cannot write to the slots of both keys. So nobody becomes dormant there.
 */
#include <stdlib.h>

#include "base/mem.h"
#include "base/metrics.h"
#include "cache/timelines_private.h"

struct reading {
    struct timelines *timelines;
    struct opening_mark from;
    bool *has_log;
    done_fn *done;
    void *context;
};

static void on_log(void *context, const struct lio_redis_result *result)
{
    struct reading *reading = context;
    bool has_log = result->status == LIO_OK && result->reply->type == REDIS_REPLY_STRING;
    dormant_apply_log(&reading->timelines->dormant, &reading->from,
                      has_log ? result->reply->str : NULL, has_log ? result->reply->len : 0);
    *reading->has_log = has_log;
    reading->done(reading->context, NULL);
    free(reading);
}

void timelines_read_openings(struct timelines *timelines, bool *has_log, done_fn *done,
                             void *context)
{
    *has_log = false;
    if (timelines->is_cluster) {
        done(context, NULL);
        return;
    }
    struct reading reading = {timelines, timelines->dormant.mark, has_log, done, context};
    struct openings_key key = timelines_openings_key(timelines);
    struct decimal offset;
    struct lio_redis_arg args[] = {{"GETRANGE", 8},
                                   {key.text, OPENINGS_KEY_SIZE},
                                   decimal_arg(&offset, reading.from.offset),
                                   {"-1", 2}};
    lio_redis_command(timelines->redis, args, ARRAY_SIZE(args), on_log,
                      mem_copy(&reading, sizeof reading));
}

void timelines_drop_dormant(const struct timelines *timelines, struct numbers *users)
{
    size_t all = users->count;
    dormant_drop_from(&timelines->dormant, users);
    metrics_add(METRIC_DORMANT, all - users->count);
}

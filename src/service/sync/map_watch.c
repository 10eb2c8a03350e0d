/*
 * A move's source tells of the new map a moment before the home server has it. Should `feedctl` die
 * in that moment, the shards would have no owner, so a process that waits too long ends the switch.
 */
#include "service/sync/map_watch.h"

#include "base/clock.h"
#include "base/log.h"
#include "store/cluster/load.h"
#include "store/cluster/switch.h"

enum {
    PATIENCE_US = 200 * 1000
};

static void on_switched(void *context, const struct error *error)
{
    struct map_watch *watch = context;
    watch->loading = false;
    watch->waiting_since_us = clock_steady_us();
    if (error != NULL)
        watch->on_loaded(watch->context, error);
    else
        map_watch_load(watch);
}

static void wait_for_switch(struct map_watch *watch)
{
    int64_t now_us = clock_steady_us();
    if (watch->waiting_since_us == 0)
        watch->waiting_since_us = now_us;
    watch->loading = now_us - watch->waiting_since_us >= PATIENCE_US;
    if (watch->loading)
        switch_finish(watch->store, on_switched, watch);
}

static void on_loaded(void *context, const struct error *error)
{
    struct map_watch *watch = context;
    watch->loading = false;
    if (error != NULL) {
        watch->on_loaded(watch->context, error);
    } else if (watch->loaded.map_version == store_cluster(watch->store)->map_version) {
        wait_for_switch(watch);
    } else {
        log_info("loaded the shard map", "version", LOG_NUMBER(watch->loaded.map_version),
                 "servers", LOG_NUMBER(cluster_server_count(&watch->loaded)));
        watch->waiting_since_us = 0;
        store_set_cluster(watch->store, &watch->loaded);
        process_set_cluster(watch->process, &watch->loaded);
        watch->on_loaded(watch->context, NULL);
    }
    cluster_fini(&watch->loaded);
}

void map_watch_load(struct map_watch *watch)
{
    if (watch->loading)
        return;
    watch->loading = true;
    cluster_load(watch->store, &watch->loaded, on_loaded, watch);
}

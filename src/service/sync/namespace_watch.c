#include "service/sync/namespace_watch.h"

#include "base/log.h"
#include "store/cluster/load.h"

static void end(void *context, const struct error *error)
{
    struct namespace_watch *watch = context;
    watch->claiming = false;
    service_ignore(NULL, error);
    if (error == NULL && watch->claimed != 0) {
        watch->owes_epoch = false;
        watch->on_claimed(watch->context);
    }
}

/* What this process has delivered under its old namespace is missing from the new one. */
static void on_claimed(void *context, const struct error *error)
{
    struct namespace_watch *watch = context;
    struct process *process = watch->process;
    if (error == NULL && watch->claimed != 0 && watch->claimed != process->namespace) {
        watch->owes_epoch |= process->namespace != 0;
        process->namespace = watch->claimed;
        log_info("took up a namespace in Redis and NATS", "namespace", LOG_NUMBER(watch->claimed));
    }
    if (error == NULL && watch->claimed != 0 && watch->owes_epoch)
        cluster_draw_epoch(watch->store, end, watch);
    else
        end(watch, error);
}

bool namespace_watch_check(struct namespace_watch *watch, int64_t told)
{
    if (watch->process->namespace == 0)
        watch->process->namespace = told;
    if (told != 0 && told == watch->process->namespace && !watch->owes_epoch)
        return true;
    if (!watch->claiming) {
        watch->claiming = true;
        cluster_claim_namespace(watch->store, watch->process->namespace, &watch->claimed,
                                on_claimed, watch);
    }
    return false;
}

#include "feedctl/files/chunks.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "feed/shard.h"
#include "feedctl/cli/terminal.h"
#include "feedctl/files/inventory.h"
#include "files/depot.h"
#include "files/ownership.h"
#include "store/admin/wait.h"

struct place {
    char text[PATH_MAX];
};

static struct place files_in(const char *folder)
{
    struct place path;
    snprintf(path.text, sizeof path.text, "%s/files", folder);
    return path;
}

bool chunks_hold_still(struct session sessions[SERVERS_MAX], const struct cluster *cluster,
                       struct error *error)
{
    CLUSTER_FOREACH_NODE (node, cluster)
        if (!session_open(&sessions[node], &cluster->servers[node], error) ||
            !inventory_stop_collector(&sessions[node], error))
            return false;
    return true;
}

struct copy {
    const struct settings *settings;
    struct depot from;
    struct depot to;
    struct buf bytes;
    int64_t *damaged;
};

static bool copy_chunk(void *context, const struct owned_chunk *owned, struct error *error)
{
    struct copy *copy = context;
    const struct chunk *chunk = &owned->chunk;
    if (copy->settings->files.store == NULL)
        return error_set(error, STATUS_INVALID, "users have files, so files.store must be set");
    if (mkdir(copy->to.place, S_IRWXU) != 0 && errno != EEXIST)
        return error_set(error, STATUS_INVALID, "cannot make %s: %s", copy->to.place,
                         strerror(errno));
    if (depot_read_whole(&copy->from, chunk, &copy->bytes, error))
        return depot_write(&copy->to, chunk, copy->bytes.data, error);
    ++*copy->damaged;
    return error->status != STATUS_UNAVAILABLE;
}

bool chunks_back_up(struct snapshots *snapshots, const struct store *store, const char *folder,
                    int64_t *damaged, struct error *error)
{
    const struct cluster *cluster = store_cluster(store);
    struct place files = files_in(folder);
    struct copy copy = {store_settings(store), .to = depot_in_folder(files.text, cluster->id),
                        .damaged = damaged};
    if (copy.settings->files.store != NULL)
        copy.from = depot_of_store(store);
    bool copied = true;
    CLUSTER_FOREACH_NODE (node, cluster)
        copied = copied && inventory_walk(&snapshots->holders[node], copy_chunk, &copy, error);
    buf_fini(&copy.bytes);
    return copied;
}

bool chunks_count(const char *folder, int64_t installation, int64_t *count, struct error *error)
{
    struct place files = files_in(folder);
    struct depot backup = depot_in_folder(files.text, installation);
    struct buf list = {0};
    bool listed = true;
    *count = 0;
    if (access(files.text, F_OK) != 0)
        return true;
    for (int shard = 0; listed && shard < SHARD_COUNT; shard++) {
        list.size = 0;
        listed = depot_list(&backup, shard, &list, error);
        *count += (int64_t)(list.size / sizeof(struct chunk));
    }
    buf_fini(&list);
    return listed;
}

bool chunks_check_restorable(const struct settings *settings, const char *folder,
                             struct error *error)
{
    return settings->files.store != NULL || access(files_in(folder).text, F_OK) != 0 ||
           error_set(error, STATUS_INVALID, "the backup has files, so files.store must be set");
}

bool chunks_restore(const struct settings *settings, const char *folder, int64_t from, int64_t to,
                    int64_t *damaged, struct error *error)
{
    struct place files = files_in(folder);
    if (access(files.text, F_OK) != 0)
        return true;
    struct depot backup = depot_in_folder(files.text, from);
    struct depot store = depot_of(settings, to);
    struct buf list = {0};
    struct buf bytes = {0};
    bool restored = true;
    for (int shard = 0; restored && shard < SHARD_COUNT; shard++) {
        terminal_progress("files, shard %d", shard);
        list.size = 0;
        restored = depot_list(&backup, shard, &list, error);
        const struct chunk *chunks = (const void *)list.data;
        for (size_t i = 0; restored && i < list.size / sizeof *chunks; i++) {
            if (depot_read_whole(&backup, &chunks[i], &bytes, &(struct error){0}))
                restored = depot_write(&store, &chunks[i], bytes.data, error);
            else
                ++*damaged;
        }
    }
    buf_fini(&list);
    buf_fini(&bytes);
    return restored;
}

bool chunks_claim_for_copy(struct store *store, struct error *error)
{
    return store_settings(store)->files.store == NULL ||
           WAIT_FOR(store_loop(store), error, ownership_claim, store);
}

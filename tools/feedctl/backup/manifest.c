#include "feedctl/backup/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <unistd.h>

#include "store/schema/schema.h"

#define FORMAT "{s:I, s:I, s:s, s:o}"

static struct path path_in(const char *folder, const char *name, const char *ending)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s.%s", folder, name, ending);
    return path;
}

struct path dump_path(const char *folder, const char *server)
{
    return path_in(folder, server, "dump");
}

static bool sync_path(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool synced = fsync(file) == 0;
    close(file);
    return synced;
}

bool manifest_write(const char *folder, const struct cluster *cluster, const char *taken_at,
                    int64_t chunks, struct error *error)
{
    json_t *servers = json_array();
    CLUSTER_FOREACH_NODE (node, cluster)
        json_array_append_new(servers, json_string(cluster->servers[node].name));
    json_t *json =
        json_pack(FORMAT, "installation", cluster->id, "schema", (json_int_t)schema_version(),
                  "taken_at", taken_at, "servers", servers);
    if (chunks > 0)
        json_object_set_new(json, "chunks", json_integer(chunks));
    struct path path = path_in(folder, "backup", "json");
    bool written = json_dump_file(json, path.text, JSON_INDENT(2)) == 0 && sync_path(path.text) &&
                   sync_path(folder);
    if (!written)
        error_format(error, STATUS_INTERNAL, "cannot write %s: %s", path.text, strerror(errno));
    json_decref(json);
    return written;
}

static bool read_servers(const json_t *servers, struct cluster *cluster)
{
    size_t count = json_array_size(servers);
    if (count == 0 || count > SERVERS_MAX)
        return false;
    for (size_t i = 0; i < count; i++) {
        const char *name = json_string_value(json_array_get(servers, i));
        if (name == NULL)
            return false;
        cluster_set_server(cluster, (int)i, name, "");
    }
    return true;
}

bool manifest_read(const char *folder, struct manifest *manifest, struct error *error)
{
    *manifest = (struct manifest){0};
    json_error_t mistake;
    json_t *json = json_load_file(path_in(folder, "backup", "json").text, 0, &mistake);
    const char *taken_at;
    json_t *servers;
    bool valid = json != NULL && json_unpack_ex(json, &mistake, 0, FORMAT, "installation",
                                                &manifest->cluster.id, "schema", &manifest->schema,
                                                "taken_at", &taken_at, "servers", &servers) == 0;
    if (valid && !read_servers(servers, &manifest->cluster)) {
        snprintf(mistake.text, sizeof mistake.text, "`servers` is not a list of names");
        valid = false;
    }
    if (valid)
        snprintf(manifest->taken_at, sizeof manifest->taken_at, "%s", taken_at);
    manifest->chunks = json_integer_value(json_object_get(json, "chunks"));
    json_decref(json);
    return valid ||
           error_set(error, STATUS_INVALID, "%s is not a finished backup, by its backup.json: %s",
                     folder, mistake.text);
}

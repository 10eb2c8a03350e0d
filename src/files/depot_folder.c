/*
 * The folder itself is never made, since that would hide a volume that is not mounted. A chunk is
 * written as KEY.part, under a lock, and then renamed.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files/depot.h"

struct name {
    char text[PATH_MAX];
};

static struct name name_of(const struct depot *depot, const char *key, const char *ending)
{
    struct name name;
    snprintf(name.text, sizeof name.text, "%s/%s%s", depot->place, key, ending);
    return name;
}

/* Users get these words, so they have no path. */
static bool fail(struct error *error)
{
    return error_set(error, STATUS_UNAVAILABLE, "the store of files fails: %s", strerror(errno));
}

/* After a call has failed: whether that is only because what it named is missing. */
static bool is_missing(const struct depot *depot)
{
    return errno == ENOENT && access(depot->place, X_OK) == 0;
}

static struct name parent_of(const char *path)
{
    struct name parent;
    snprintf(parent.text, sizeof parent.text, "%.*s", (int)(strrchr(path, '/') - path), path);
    return parent;
}

static bool sync_parent(const char *path)
{
    int fd = open(parent_of(path).text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool synced = fd >= 0 && fsync(fd) == 0;
    if (fd >= 0)
        close(fd);
    return synced;
}

/* feedd could not use what `feedctl` has made as root. */
static bool hand_over(const char *path)
{
    struct stat parent;
    return geteuid() != 0 || (stat(parent_of(path).text, &parent) == 0 &&
                              lchown(path, parent.st_uid, parent.st_gid) == 0);
}

static bool make_folder(const char *path)
{
    return (mkdir(path, S_IRWXU | S_IRGRP | S_IXGRP) == 0 || errno == EEXIST) && hand_over(path) &&
           sync_parent(path);
}

/* Those between the store's own folder and `path`. */
static bool make_folders(const struct depot *depot, const char *path)
{
    for (const char *end = path + strlen(depot->place); (end = strchr(end + 1, '/')) != NULL;) {
        struct name folder;
        snprintf(folder.text, sizeof folder.text, "%.*s", (int)(end - path), path);
        if (!make_folder(folder.text))
            return false;
    }
    return true;
}

static int create(const struct depot *depot, const char *path)
{
    const int flags = O_WRONLY | O_CREAT | O_CLOEXEC;
    const mode_t mode = S_IRUSR | S_IWUSR | S_IRGRP;
    int fd = open(path, flags, mode);
    if (fd < 0 && errno == ENOENT && make_folders(depot, path))
        fd = open(path, flags, mode);
    return fd;
}

/* The writer before may have renamed what this one has waited for. */
static int create_locked(const struct depot *depot, const char *path)
{
    for (;;) {
        struct stat own, named;
        int fd = create(depot, path);
        if (fd < 0)
            return -1;
        bool is_locked = flock(fd, LOCK_EX) == 0 && fstat(fd, &own) == 0;
        if (is_locked && stat(path, &named) == 0 && own.st_ino == named.st_ino)
            return fd;
        close(fd);
        if (!is_locked)
            return -1;
    }
}

static bool write_all(int fd, const char *bytes, size_t size)
{
    for (ssize_t written; size > 0; bytes += written, size -= (size_t)written)
        if ((written = write(fd, bytes, size)) < 0)
            return false;
    return true;
}

static bool write_chunk(const struct depot *depot, const char *key, const void *bytes, size_t size,
                        const struct hash_text *hash, struct error *error)
{
    (void)hash;
    struct name part = name_of(depot, key, ".part");
    int fd = create_locked(depot, part.text);
    if (fd < 0)
        return fail(error);
    bool is_named = (hand_over(part.text) && write_all(fd, bytes, size) && fdatasync(fd) == 0 &&
                     rename(part.text, name_of(depot, key, "").text) == 0) ||
                    fail(error);
    if (!is_named)
        unlink(part.text);
    close(fd);
    return is_named && (sync_parent(part.text) || fail(error));
}

static bool read_chunk(const struct depot *depot, const char *key, int64_t start, int64_t size,
                       struct buf *out, struct error *error)
{
    int fd = open(name_of(depot, key, "").text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return is_missing(depot) ? error_set(error, STATUS_NOT_FOUND, "a chunk is not in the store")
                                 : fail(error);
    ssize_t got = pread(fd, out->data + out->size, (size_t)size, start);
    bool is_read = got >= 0 || fail(error);
    out->size += is_read ? (size_t)got : 0;
    close(fd);
    return is_read;
}

static bool remove_chunk(const struct depot *depot, const char *key, struct error *error)
{
    unlink(name_of(depot, key, ".part").text);
    struct name name = name_of(depot, key, "");
    return (unlink(name.text) == 0 && sync_parent(name.text)) || is_missing(depot) || fail(error);
}

static bool list_chunks(const struct depot *depot, const char *prefix, struct buf *names,
                        struct error *error)
{
    DIR *folder = opendir(name_of(depot, prefix, "").text);
    if (folder == NULL)
        return is_missing(depot) || fail(error);
    struct stat facts;
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;)
        if (fstatat(dirfd(folder), entry->d_name, &facts, 0) == 0)
            buf_printf(names, "%jd %s\n", (intmax_t)facts.st_size, entry->d_name);
    closedir(folder);
    return true;
}

const struct depot_kind folder_depot = {256 << 10, write_chunk, read_chunk, remove_chunk,
                                        list_chunks};

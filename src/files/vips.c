#include "files/vips.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/mem.h"

#define BUNDLED "/libexec/feedd"

enum {
    CANNOT_RUN = 125, /* and the two above it, as `timeout` and `prlimit` exit */
    ARGUMENTS_MAX = 24,
};

struct job {
    const struct settings *settings;
    int64_t deadline_us;
    struct error *error;
};

/* The folder above this program's own, if tools/package has put vips there. /proc may be missing.
 */
static bool find_bundle(char home[PATH_MAX])
{
    char name[PATH_MAX + sizeof BUNDLED "/vips"];
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how it comes */
    if (realpath((const char *)getauxval(AT_EXECFN), name) == NULL)
        return false;
    snprintf(home, PATH_MAX, "%s", dirname(dirname(name)));
    snprintf(name, sizeof name, "%s" BUNDLED "/vips", home);
    return access(name, X_OK) == 0;
}

/* The program gets no other descriptor, and none of the environment, which may have secrets. */
static int spawn_and_wait(const char *const *argv, int input, int output)
{
    char home[PATH_MAX];
    struct buf program = {0}, path = {0}, modules = {0};
    if (find_bundle(home)) {
        buf_printf(&program, "%s" BUNDLED "/", home);
        buf_printf(&path, "PATH=%s" BUNDLED, home);
        buf_printf(&modules, "VIPSHOME=%s/lib", home);
    } else {
        buf_printf(&path, "PATH=%s", getenv("PATH") != NULL ? getenv("PATH") : "/usr/bin:/bin");
    }
    buf_add_string(&program, argv[0]);
    /* It unpacks a large picture into /tmp, which a container may lack. */
    const char *spill = access("/tmp", W_OK) == 0 ? "TMPDIR=/tmp" : "VIPS_DISC_THRESHOLD=1024g";
    const char *environment[] = {path.data,
                                 "VIPS_BLOCK_UNTRUSTED=1",
                                 "VIPS_CONCURRENCY=1",
                                 "VIPS_NOVECTOR=1",
                                 spill,
                                 modules.data,
                                 NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    pid_t pid;
    int status = W_EXITCODE(CANNOT_RUN, 0);
    if (posix_spawnp(&pid, program.data, &actions, NULL, (char **)argv, (char **)environment) == 0)
        waitpid(pid, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    buf_fini(&program);
    buf_fini(&path);
    buf_fini(&modules);
    return status;
}

static bool run(const struct job *job, const char *const *command, int input, int output)
{
    char seconds[32], memory[32], size[32];
    int64_t left_us = MAX(job->deadline_us - clock_steady_us(), 1000);
    snprintf(seconds, sizeof seconds, "%.3f", (double)left_us / 1e6);
    snprintf(memory, sizeof memory, "--data=%" PRId64, job->settings->files.picture_memory);
    snprintf(size, sizeof size, "--fsize=%" PRId64,
             MAX(job->settings->files.picture_memory, PICTURE_SIZE_MAX));
    const char *argv[ARGUMENTS_MAX] = {"timeout", "--signal=KILL", seconds, "prlimit", memory,
                                       size,      "--core=0"};
    for (size_t i = 7; *command != NULL; i++)
        argv[i] = *command++;
    lseek(input, 0, SEEK_SET);
    int status = spawn_and_wait(argv, input, output);
    lseek(input, 0, SEEK_SET);
    bool is_too_large = lseek(output, 0, SEEK_END) > PICTURE_SIZE_MAX;
    lseek(output, 0, SEEK_SET);
    if (WIFEXITED(status) && WEXITSTATUS(status) >= CANNOT_RUN &&
        WEXITSTATUS(status) <= CANNOT_RUN + 2)
        return error_set(job->error, STATUS_UNAVAILABLE,
                         "cannot run %s; a worker needs it, timeout and prlimit on its PATH",
                         argv[7]);
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128;
    if (signal == SIGTERM || signal == SIGINT || signal == SIGHUP)
        return error_set(job->error, STATUS_UNAVAILABLE, "%s was stopped", argv[7]);
    return (status == 0 && !is_too_large) ||
           error_set(job->error, STATUS_BAD_PICTURE, "it is damaged, or over a limit");
}

struct facts {
    int64_t width;
    int64_t height; /* of one frame */
    int64_t frames;
    bool has_alpha;
    bool is_png;
};

/* The first line of a name is libvips's own. Metadata comes later, and might imitate it. */
static const char *value_of(const char *text, const char *start)
{
    const char *line = strstr(text, start);
    return line != NULL ? line + strlen(start) : "";
}

static bool examine(const struct job *job, int picture, struct facts *facts)
{
    char text[4096] = "";
    int output = memfd_create("facts", MFD_CLOEXEC);
    bool is_read = run(job, (const char *[]){"vipsheader", "-a", "stdin", NULL}, picture, output) &&
                   read(output, text, sizeof text - 1) >= 0;
    close(output);
    const char *loader = value_of(text, "\nvips-loader: ");
    bool may_move = strncmp(loader, "gif", 3) == 0 || strncmp(loader, "webp", 4) == 0;
    int64_t bands = strtoll(value_of(text, "\nbands: "), NULL, 10);
    *facts = (struct facts){
        strtoll(value_of(text, "\nwidth: "), NULL, 10),
        strtoll(value_of(text, "\nheight: "), NULL, 10),
        may_move ? MAX(strtoll(value_of(text, "\nn-pages: "), NULL, 10), 1) : 1,
        bands % 2 == 0 && strncmp(loader, "jpeg", 4) != 0,
        strncmp(loader, "png", 3) == 0,
    };
    return is_read;
}

/* Never WebP, whose writer keeps the location in libvips 8.14 even when it is told not to. */
static const struct format {
    const char *type;
    const char *saver;
    const char *options;
} jpeg = {"image/jpeg", ".jpg[Q=88,strip]", ""}, png = {"image/png", ".png[strip]", ""},
  gif = {"image/gif", ".gif[strip]", "n=-1"};

/* It turns the picture upright, and converts its colours, since their profile goes too. */
static bool convert(const struct job *job, const struct format *format, int side, int input,
                    int output)
{
    char size[16];
    snprintf(size, sizeof size, "%d", side);
    const char *command[] = {"vips", "thumbnail_source", "[descriptor=0]", format->saver,
                             size,   "--size",           "down",           "--export-profile",
                             "srgb", "--option-string",  format->options,  NULL};
    return run(job, command, input, output);
}

bool vips_render(const struct settings *settings, int picture, struct renditions *renditions,
                 struct error *error)
{
    struct job job = {settings, clock_steady_us() + 1000 * settings->files.picture_time_ms, error};
    struct facts facts;
    if (!examine(&job, picture, &facts))
        return false;
    if ((double)facts.width * (double)facts.height * (double)facts.frames >
        (double)settings->files.picture_pixels)
        return error_set(error, STATUS_BAD_PICTURE, "it has too many pixels");
    const struct format *small = facts.has_alpha ? &png : &jpeg;
    const struct format *clean = facts.frames > 1 ? &gif : facts.is_png ? &png : small;
    const int *fds = renditions->fds;
    renditions->types[0] = clean->type;
    renditions->types[1] = small->type;
    bool is_rendered = convert(&job, clean, UINT16_MAX, picture, fds[0]) &&
                       convert(&job, small, THUMBNAIL_SIDE, fds[0], fds[1]) &&
                       examine(&job, fds[0], &facts);
    renditions->width = facts.width;
    renditions->height = facts.height;
    return is_rendered;
}

#include <getopt.h>
#include <jansson.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

#include "app/app.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/part.h"
#include "base/settings_load.h"
#include "store/pg/conninfo.h"
#include "tokens/token_settings.h"

enum {
    EXIT_USAGE = 2
};

/*
 * jemalloc reads this. Lookups in the caches land anywhere, so small pages would thrash the TLB.
 * Requests begin and end in bursts, which would overrun a thread's usual 20 spare blocks of a size,
 * and by default it would give some of those back after every third page.
 */
const char *malloc_conf = "thp:always,narenas:2,tcache_gc_incr_bytes:4194304,"
                          "tcache_nslots_small_min:256,tcache_nslots_small_max:256";

static const char usage[] =
    "Usage: feedd ROLE [--config FILE] [--set KEY=VALUE]... [--check]\n"
    "\n"
    "Roles:\n"
    "  api     serves the HTTP API\n"
    "  worker  delivers posts to timelines, and finishes interrupted writes\n"
    "  all     both, in one process\n"
    "\n"
    "Options:\n"
    "  -c, --config FILE    the settings; the default is $FEEDD_CONFIG\n"
    "  -s, --set KEY=VALUE  overrides one setting, such as api.listen=127.0.0.1:9000\n"
    "      --check          checks the settings, names each mistake, and exits\n"
    "  -h, --help\n"
    "  -V, --version\n"
    "\n"
    "Any setting can also come from the environment: auth.server_keys is FEEDD_AUTH_SERVER_KEYS.\n";

static const struct role roles[] = {
    {"api", .serves_api = true},
    {"worker", .works = true},
    {"all", .serves_api = true, .works = true},
};

struct arguments {
    const struct role *role;
    const char *config;
    struct string_list overrides;
    bool check_only;
};

static const struct role *find_role(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
        if (strcmp(roles[i].name, name) == 0)
            return &roles[i];
    return NULL;
}

/* Returns the exit status if there is nothing more to do, else -1. */
static int read_arguments(struct arguments *arguments, int argc, char **argv)
{
    static const struct option options[] = {
        {"config", required_argument, NULL, 'c'}, {"set", required_argument, NULL, 's'},
        {"check", no_argument, NULL, 'k'},        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},      {0},
    };
    for (int option; (option = getopt_long(argc, argv, "c:s:hV", options, NULL)) != -1;) {
        switch (option) {
        case 'c':
            arguments->config = optarg;
            break;
        case 's':
            arguments->overrides.items[arguments->overrides.count++] = optarg;
            break;
        case 'k':
            arguments->check_only = true;
            break;
        case 'h':
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        case 'V':
            puts("feedd " FEEDD_VERSION);
            return EXIT_SUCCESS;
        default:
            fputs("See feedd --help.\n", stderr);
            return EXIT_USAGE;
        }
    }
    arguments->role = optind + 1 == argc ? find_role(argv[optind]) : NULL;
    if (arguments->role != NULL)
        return -1;
    if (optind < argc)
        fprintf(stderr, "feedd: unexpected argument \"%s\"\n", argv[argc - 1]);
    fprintf(stderr, "feedd: give one role: api, worker or all\n\n%s", usage);
    return EXIT_USAGE;
}

static int run(const struct arguments *arguments)
{
    struct settings settings;
    struct buf mistakes = {0};
    struct error error;
    bool ok = settings_load(&settings, arguments->config, &arguments->overrides, &mistakes);
    ok &= conninfo_check_all(&settings, arguments->config, &mistakes);
    ok &= token_settings_check(&settings, arguments->config, &mistakes);
    ok &= parts_check_settings(&settings, arguments->config, &mistakes);
    if (!ok) {
        fputs(mistakes.data, stderr);
    } else if (!arguments->check_only) {
        log_set_level((enum log_level)settings.log.level);
        ok = app_run(arguments->role, &settings, &error);
        if (!ok)
            log_error("cannot run", "cause", error.detail);
    }
    buf_fini(&mistakes);
    settings_fini(&settings);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    if (sodium_init() < 0)
        return EXIT_FAILURE;
    json_object_seed(0);
    parts_register(built_parts);
    struct arguments arguments = {
        .config = getenv("FEEDD_CONFIG"),
        .overrides.items = mem_new_array((size_t)argc, sizeof(char *)),
    };
    int status = read_arguments(&arguments, argc, argv);
    if (status < 0)
        status = run(&arguments);
    free((void *)arguments.overrides.items);
    return status;
}

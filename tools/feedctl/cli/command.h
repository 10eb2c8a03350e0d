/* How a command describes itself, and how the command line is matched with those descriptions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/quantity.h"

struct ctl;

enum {
    COMMAND_OPTIONS_MAX = 8,
    COMMAND_GIVEN_MAX = 64,
    COMMAND_ANY_NUMBER = 1 << 30,
};

struct command_option {
    const char *name;  /* without the dashes */
    const char *value; /* what --help calls its value; NULL if it takes none */
    const char *help;
};

/* How much of a `struct ctl` is ready when the command starts. Each includes those below it. */
enum command_needs {
    NEEDS_CLUSTER, /* the home server has answered, and the store knows the shard map */
    NEEDS_STORE,   /* a loop and a store, which has not yet asked any server */
    NEEDS_SETTINGS,
};

struct command {
    const char *name;     /* one word or two: "status", "config set" */
    const char *operands; /* for --help: "FILE"; NULL if it takes none */
    const char *summary;
    int min_operands;
    int max_operands;
    struct command_option options[COMMAND_OPTIONS_MAX]; /* besides --config, --json and --help */
    enum command_needs needs;

    /*
     * The settings that it reads besides the store's own, as a selection of settings_doubt.h; NULL
     * for all. A mistake in any other is only a warning. Under ASan, reading another is a fault.
     */
    const char *uses;
    int64_t query_timeout_ms; /* 0 for postgres.timeout */
    bool follows_moves;       /* it starts again if shards move under it */

    /* On failure feedctl prints the error and exits with 1. */
    bool (*run)(struct ctl *ctl, struct error *error);
};

/* A parsed command line. Its strings point into argv. */
struct command_line {
    const struct command *command; /* NULL if there is none, with --help or --version */
    const char *group;             /* the first word, if the name needs a second */
    struct command_option
        given[COMMAND_GIVEN_MAX]; /* the command's own options, with their values */
    int given_count;
    char **operands;
    int operand_count;
    const char *config; /* from --config; may be NULL */
    bool json;
    bool help;
    bool version;
};

/* `commands` ends with NULL. */
bool command_line_parse(struct command_line *line, const struct command *const *commands, int argc,
                        char **argv, struct error *error);

/* The value of one of the command's options: NULL if it was not given, "" if it takes none. The
 * last one counts. */
const char *command_line_option(const struct command_line *line, const char *name);

/* The same for an option that may be repeated: its value number `index`, from 0. */
const char *command_line_option_at(const struct command_line *line, const char *name, int index);

/* The same for a number or a duration. Leaves `*value` as it is if the option was not given. */
bool command_line_quantity(const struct command_line *line, const char *name,
                           struct quantity_range range, int64_t *value, struct error *error);

/* Describes the command or, without one, lists those that could be meant. */
void command_line_print_help(const struct command_line *line,
                             const struct command *const *commands);

#include "feedctl/cli/command.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/mem.h"

enum {
    OPTION_CONFIG,
    OPTION_JSON,
    OPTION_HELP,
    OPTION_VERSION,
    COMMON_OPTIONS,
    FIRST_CODE = 256, /* getopt keeps the codes below for letters */
    HELP_COLUMN = 28,
};

static const struct command_option common_options[COMMON_OPTIONS] = {
    [OPTION_CONFIG] = {"config", "FILE", "the settings; FEEDD_CONFIG unless given"},
    [OPTION_JSON] = {"json", NULL, "print the result as JSON"},
    [OPTION_HELP] = {"help", NULL, "print this help"},
    [OPTION_VERSION] = {"version", NULL, "print the version"},
};

/* The common options come first, then the command's own. NULL after the last. */
static const struct command_option *option_at(const struct command *command, int index)
{
    if (index < COMMON_OPTIONS)
        return &common_options[index];
    index -= COMMON_OPTIONS;
    if (command == NULL || index == COMMAND_OPTIONS_MAX || command->options[index].name == NULL)
        return NULL;
    return &command->options[index];
}

static void take_option(struct command_line *line, int index, const char *value)
{
    if (index == OPTION_CONFIG)
        line->config = value;
    else if (index == OPTION_JSON)
        line->json = true;
    else if (index == OPTION_HELP)
        line->help = true;
    else if (index == OPTION_VERSION)
        line->version = true;
    else
        line->given[line->given_count++] = (struct command_option){
            .name = option_at(line->command, index)->name, .value = value != NULL ? value : ""};
}

static bool refuse_option(int code, const char *word, struct error *error)
{
    if (code == ':')
        return error_set(error, STATUS_INVALID, "%s needs a value", word);
    if (optopt >= FIRST_CODE)
        return error_set(error, STATUS_INVALID, "%s: this option takes no value", word);
    if (optopt != 0)
        return error_set(error, STATUS_INVALID, "unknown option -%c", optopt);
    return error_set(error, STATUS_INVALID, "unknown option %s", word);
}

/* Leaves optind at the first other word. Until the command is known, it stops there. */
static bool read_options(struct command_line *line, int argc, char **argv, struct error *error)
{
    struct option known[COMMON_OPTIONS + COMMAND_OPTIONS_MAX + 1] = {0};
    const struct command_option *option;
    for (int i = 0; (option = option_at(line->command, i)) != NULL; i++)
        known[i] = (struct option){option->name, option->value != NULL, NULL, FIRST_CODE + i};

    optind = 0;
    const char *letters = line->command != NULL ? ":h" : "+:h";
    for (int code; (code = getopt_long(argc, argv, letters, known, NULL)) != -1;) {
        if (code == ':' || code == '?')
            return refuse_option(code, argv[optind - 1], error);
        if (line->given_count == COMMAND_GIVEN_MAX)
            return error_set(error, STATUS_INVALID, "more than %d options are given",
                             COMMAND_GIVEN_MAX);
        take_option(line, code == 'h' ? OPTION_HELP : code - FIRST_CODE, optarg);
    }
    return true;
}

/* Every command is in the group NULL. */
static bool is_in_group(const struct command *command, const char *group)
{
    return group == NULL || (strncmp(command->name, group, strlen(group)) == 0 &&
                             command->name[strlen(group)] == ' ');
}

static bool take_word(struct command_line *line, const struct command *const *commands,
                      const char *word, struct error *error)
{
    size_t start = line->group != NULL ? strlen(line->group) + 1 : 0;
    for (; *commands != NULL; commands++) {
        if (is_in_group(*commands, line->group) && strcmp((*commands)->name + start, word) == 0) {
            line->command = *commands;
            return true;
        }
        if (line->group == NULL && is_in_group(*commands, word)) {
            line->group = word;
            return true;
        }
    }
    if (line->group != NULL)
        return error_set(error, STATUS_INVALID, "unknown command \"%s %s\"", line->group, word);
    return error_set(error, STATUS_INVALID, "unknown command \"%s\"", word);
}

static bool check_complete(const struct command_line *line, struct error *error)
{
    const struct command *command = line->command;
    if (command == NULL && line->group != NULL)
        return error_set(error, STATUS_INVALID, "\"%s\" needs a second word", line->group);
    if (command == NULL)
        return error_set(error, STATUS_INVALID, "no command is given");
    if (line->operand_count < command->min_operands)
        return error_set(error, STATUS_INVALID, "%s needs %s", command->name, command->operands);
    if (line->operand_count > command->max_operands)
        return error_set(error, STATUS_INVALID, "%s does not expect \"%s\"", command->name,
                         line->operands[command->max_operands]);
    return true;
}

bool command_line_parse(struct command_line *line, const struct command *const *commands, int argc,
                        char **argv, struct error *error)
{
    *line = (struct command_line){0};
    for (;;) {
        if (!read_options(line, argc, argv, error))
            return false;
        argc -= optind;
        argv += optind;
        if (line->command != NULL || argc == 0)
            break;
        if (!take_word(line, commands, argv[0], error))
            return false;
    }
    line->operands = argv;
    line->operand_count = argc;
    return line->help || line->version || check_complete(line, error);
}

const char *command_line_option_at(const struct command_line *line, const char *name, int index)
{
    for (int i = 0; i < line->given_count; i++)
        if (strcmp(line->given[i].name, name) == 0 && index-- == 0)
            return line->given[i].value;
    return NULL;
}

const char *command_line_option(const struct command_line *line, const char *name)
{
    for (int i = line->given_count; i-- > 0;)
        if (strcmp(line->given[i].name, name) == 0)
            return line->given[i].value;
    return NULL;
}

bool command_line_quantity(const struct command_line *line, const char *name,
                           struct quantity_range range, int64_t *value, struct error *error)
{
    char option[HELP_COLUMN];
    snprintf(option, sizeof option, "--%s", name);
    const char *text = command_line_option(line, name);
    return text == NULL || quantity_parse(option, text, range, value, error);
}

static void print_entry(const char *dashes, const char *name, const char *value, const char *help)
{
    int width = printf("  %s%s %s", dashes, name, value != NULL ? value : "");
    printf("%*s %s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "", help);
}

void command_line_print_help(const struct command_line *line, const struct command *const *commands)
{
    const struct command *command = line->command;
    if (command != NULL) {
        printf("Usage: feedctl %s [OPTION]... %s\n\n  %s\n", command->name,
               command->operands != NULL ? command->operands : "", command->summary);
    } else {
        printf("Usage: feedctl COMMAND [OPTION]...\n\nCommands, each of which takes --help:\n");
        for (; *commands != NULL; commands++)
            if (is_in_group(*commands, line->group))
                print_entry("", (*commands)->name, (*commands)->operands, (*commands)->summary);
    }
    printf("\nOptions:\n");
    const struct command_option *option;
    for (int i = 0; (option = option_at(command, i)) != NULL; i++)
        print_entry("--", option->name, option->value, option->help);
}

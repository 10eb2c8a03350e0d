/* feedctl, the operators' command line. It exits with 0, 1 for a failure or 2 for wrong usage. */
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "base/part.h"
#include "feedctl/cli/commands.h"
#include "feedctl/cli/ctl.h"

enum {
    EXIT_USAGE = 2,
    ATTEMPTS_MAX = 10,
    SWITCH_US = 200 * 1000, /* from a source's hand-over to the new map */
};

/* In the order of --help. */
/* clang-format off */
static const struct command *const commands[] = {
    &migrate_command,
    &import_follows_command,
    &import_posts_command,
    &import_records_command,
    &token_command,
    &doctor_command,
    &status_command,
    &drain_command,
    &config_reload_command,
    &config_set_command,
    &config_rollback_command,
    &config_show_command,
    &config_history_command,
    &tune_command,
    &explain_command,
    &verify_command,
    &webhook_replay_command,
    &backup_command,
    &restore_command,
    &restrictions_command,
    &restored_command,
    &files_claim_command,
    &reset_command,
    &shard_status_command,
    &shard_add_command,
    &shard_weight_command,
    &shard_move_command,
    &shard_rebalance_command,
    &shard_retire_command,
    &shard_verify_command,
    NULL,
};
/* clang-format on */

static bool run_command(struct ctl *ctl, struct error *error)
{
    const struct command *command = ctl->line.command;
    for (int attempt = 1; !command->run(ctl, error); attempt++) {
        if (error->status != STATUS_MOVED || !command->follows_moves || attempt == ATTEMPTS_MAX)
            return false;
        usleep(SWITCH_US);
        if (!load_cluster(&ctl->ops, error))
            return false;
        *error = (struct error){0};
    }
    return true;
}

static bool run(struct ctl *ctl, struct error *error)
{
    bool done = true;
    if (ctl->line.version)
        puts("feedctl " FEEDD_VERSION);
    else if (ctl->line.help)
        command_line_print_help(&ctl->line, commands);
    else
        done = ctl_init(ctl, error) && run_command(ctl, error);
    ctl_fini(ctl);
    terminal_progress_end();
    return done;
}

static bool check_output(struct error *error)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        return error_set(error, STATUS_INTERNAL, "the output could not be written");
    return true;
}

int main(int argc, char **argv)
{
    signal(SIGPIPE, SIG_IGN);
    log_set_level(LOG_OFF);
    if (sodium_init() < 0)
        abort();
    parts_register(built_parts);

    struct ctl ctl = {0};
    struct error error = {0};
    if (!command_line_parse(&ctl.line, commands, argc, argv, &error)) {
        terminal_line(stderr, "feedctl: %s; see feedctl --help", error.detail);
        return EXIT_USAGE;
    }
    if (!run(&ctl, &error) || !check_output(&error)) {
        terminal_line(stderr, "feedctl: %s", error.detail);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

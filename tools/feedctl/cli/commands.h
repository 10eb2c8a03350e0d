/* Every command. Each is defined in the file that carries it out. */
#pragma once

#include "feedctl/cli/command.h"

extern const struct command backup_command;
extern const struct command config_history_command;
extern const struct command config_reload_command;
extern const struct command config_rollback_command;
extern const struct command config_set_command;
extern const struct command config_show_command;
extern const struct command doctor_command;
extern const struct command drain_command;
extern const struct command explain_command;
extern const struct command files_claim_command;
extern const struct command import_follows_command;
extern const struct command import_posts_command;
extern const struct command import_records_command;
extern const struct command migrate_command;
extern const struct command reset_command;
extern const struct command restore_command;
extern const struct command restored_command;
extern const struct command restrictions_command;
extern const struct command shard_add_command;
extern const struct command shard_move_command;
extern const struct command shard_rebalance_command;
extern const struct command shard_retire_command;
extern const struct command shard_status_command;
extern const struct command shard_verify_command;
extern const struct command shard_weight_command;
extern const struct command status_command;
extern const struct command token_command;
extern const struct command tune_command;
extern const struct command verify_command;
extern const struct command webhook_replay_command;

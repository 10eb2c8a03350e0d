/* What a user's own server knows of them. A result starts as zero, and stays so for a stranger. */
#pragma once

#include "base/numbers.h"
#include "feed/ruling.h"
#include "store/data/outcome.h"
#include "store/pg/store.h"

struct profile {
    char name[USER_NAME_MAX + 1]; /* empty once they are erased */
    int64_t followers;            /* these two include suspended users */
    int64_t following;
    int64_t posts; /* that are neither hidden nor orphans */
    struct account_status account_status;
    int64_t erased_at;         /* an id; 0 if they never were */
    int64_t uncounted_through; /* how far a suspension has come; see schema/routines/recounts.sql */
};

void users_load_profile(struct store *store, int64_t user, struct profile *profile, done_fn *done,
                        void *context);

/* Whether a group has been made, and not deleted. */
static inline bool profile_stands(const struct profile *profile)
{
    return profile->name[0] != '\0' && !user_state_is_erased(profile->account_status.state);
}

/* What an answer may show of a user or a group, other than counts. */
struct account {
    char name[USER_NAME_MAX + 1]; /* empty once it is erased */
    struct account_status status;
    char *data; /* for the caller to free */
    int64_t suspended_until_ms;
};

void users_load_account(struct store *store, int64_t number, struct account *account, done_fn *done,
                        void *context);

/* Adds those whom a user blocks. */
void users_load_blocked(struct store *store, int64_t user, struct numbers *blocked, done_fn *done,
                        void *context);

/* The error for a write that names `user`, if their profile rules it out. */
const struct error *profile_refuses_writes(const struct profile *profile, const struct user *user,
                                           struct error *error);

/* How many of a user's followers and followees are suspended. */
struct uncounted_follows {
    int64_t followers;
    int64_t following;
};

/* From every server. A failure leaves what the others gave. */
void users_load_uncounted(struct store *store, int64_t user, struct uncounted_follows *uncounted,
                          done_fn *done, void *context);

/* Takes a server's counts a step nearer to its suspensions. `busy` says whether there was need. */
void users_advance_recounts(struct store *store, int node, bool *busy, done_fn *done,
                            void *context);

struct follow_lists {
    char reader_name[USER_NAME_MAX + 1];
    struct numbers followees; /* who are not muted; a block has ended the follow already */
    struct numbers muted_followees;
    struct numbers muted;
    struct numbers blocked; /* or blocking */
    struct numbers sources; /* their topics and groups */
    char *muted_words;      /* with line feeds between them */
};

void follow_lists_fini(struct follow_lists *lists);

/* Without relations, it sets only the name, the sources and the words. */
void users_load_follow_lists(struct store *store, int64_t reader, bool with_relations,
                             struct follow_lists *lists, done_fn *done, void *context);

enum {
    USER_STATE_UNCHANGED = -1,
};

struct user_change {
    struct user user;
    enum choice is_private;
    bool sets_state;
    enum user_state state; /* USER_ERASING begins an erasure */
    bool imported;         /* it sets only what was never set */
    bool is_group;
    const char *data;            /* NULL leaves it */
    const struct ruling *ruling; /* for a user's state; NULL for a group, or a repair */
};

struct user_commit {
    enum write_outcome outcome;
    struct profile profile; /* as it then is */
};

void users_change(struct store *store, const struct user_change *change, struct user_commit *commit,
                  done_fn *done, void *context);

/* Only if its end has come. */
void users_lift_suspension(struct store *store, int64_t user, done_fn *done, void *context);

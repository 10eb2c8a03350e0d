/*
 * What a stream still has to tell its client about posts that the client may hold. The stream does
 * not know which those are, since the client also reads pages and may have had other streams. So it
 * goes by causes:
 *
 *     a lost author      or source is retracted; if they are private, they are a cause too
 *     a cause            is a changed post or a restricted user; the posts that depend on it change
 *     a changed post     is read again, and is then an edit or a deletion
 *
 * Where that would be too much, or cannot be known, the client is told to refresh.
 */
#pragma once

#include "feed/change_summary.h"
#include "service/context/cached_numbers.h"
#include "service/read/follow_set.h"
#include "store/log/tick.h"

enum {
    REPLAY_MAX = 10000, /* changes from each server */
};

/* What a stream's feed drew on, and what its reader had chosen, at one time. It holds both. */
struct reading {
    struct feed feed;
    struct follow_set *follows;
    struct cached_numbers *members; /* of a list */
};

/* Zero has nothing to tell. */
struct revisions {
    bool wants_earlier;
    bool has_earlier; /* the reader has changed whom they follow or shun, and wants to know */
    bool must_replay; /* some changes were missed, which the change logs may have */
    bool must_refresh;
    struct numbers lost_authors;
    struct numbers restricted; /* those of them whose own account has changed, sorted */
    struct numbers causes;
    struct numbers posts; /* author or source, post ... */
};

bool revisions_are_due(const struct revisions *revisions);

/* Forgets all that a refresh makes needless. */
void revisions_clear(struct revisions *revisions);

/* Takes what concerns the reader. The summary has the dependents of its causes. */
void revisions_notice(struct revisions *revisions, const struct change_summary *summary,
                      const struct reading *reading);

/* The same for what was read from the change logs. */
void revisions_replay(struct revisions *revisions, const struct replay *replay,
                      const struct reading *reading);

/* Takes what the reader has lost between two readings. False if they are equal. */
bool revisions_compare(struct revisions *revisions, const struct reading *old,
                       const struct reading *new);

enum retraction {
    RETRACT_NOTHING,
    RETRACT_ALL,     /* that is from that author or group */
    RETRACT_UNKNOWN, /* some of that may still belong, so the client must refresh */
};

/* What the loss of an author means by now. */
enum retraction judge_loss(const struct revisions *revisions, const struct reading *reading,
                           int64_t author, bool is_group, struct account_status status);

/* Adds the posts that depend on the summary's causes to its changes. It has some causes. */
void summary_add_dependents(struct store *store, struct change_summary *summary, done_fn *done,
                            void *context);

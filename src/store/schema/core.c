/* The core's own migrations, tables and routines. */
#include "001_tables.sql.h"
#include "002_plain_names.sql.h"
#include "003_logged_counts.sql.h"
#include "005_threads_and_moderation.sql.h"
#include "006_staged_imports.sql.h"
#include "007_orphans.sql.h"
#include "008_safe_defaults.sql.h"
#include "009_feeds.sql.h"
#include "010_acts.sql.h"
#include "013_holding_and_roles.sql.h"
#include "routines/acts.sql.h"
#include "routines/backfill.sql.h"
#include "routines/bodies.sql.h"
#include "routines/clock.sql.h"
#include "routines/counts.sql.h"
#include "routines/dates.sql.h"
#include "routines/entries.sql.h"
#include "routines/erasure.sql.h"
#include "routines/hiding.sql.h"
#include "routines/import.sql.h"
#include "routines/likes.sql.h"
#include "routines/moves.sql.h"
#include "routines/namespace.sql.h"
#include "routines/orphans.sql.h"
#include "routines/outbox.sql.h"
#include "routines/pending.sql.h"
#include "routines/posts.sql.h"
#include "routines/recounts.sql.h"
#include "routines/relations.sql.h"
#include "routines/repair.sql.h"
#include "routines/reposts.sql.h"
#include "routines/roles.sql.h"
#include "routines/shards.sql.h"
#include "routines/sources.sql.h"
#include "routines/sweep.sql.h"
#include "routines/users.sql.h"
#include "routines/version.sql.h"
#include "store/schema/schema.h"

static const struct migration_task list_indexes[] = {
    {"relations_following", "relations (shard, owner, following, other) WHERE following > 0",
     .early_from = 1},
    {"relations_mutes", "relations (shard, owner, muting, other) WHERE muting > 0",
     .early_from = 1},
    {"relations_blocks", "relations (shard, owner, blocking, other) WHERE blocking > 0",
     .early_from = 1},
    {0},
};

static const struct migration_task moderation_tasks[] = {
    {"posts_dependents",
     .index = "posts USING gin (depends_on) WITH (fastupdate = off) WHERE depends_on IS NOT NULL"},
    {"hidden_posts", .backfill = SQL_BACKFILL_HIDDEN_POSTS, .table = "posts"},
    {"reactions_to_reposts", .backfill = SQL_BACKFILL_REACTIONS_TO_REPOSTS, .table = "posts"},
    {0},
};

static const struct migration_task orphan_tasks[] = {
    {"author_posts_originals", .index = "author_posts (repost_of, orphaned) WHERE plain::int4 = 1"},
    {"orphans", .backfill = SQL_BACKFILL_ORPHANS, .table = "author_posts"},
    {0},
};

/* 009_feeds.sql says why some conditions are spelled oddly. */
static const struct migration_task feed_indexes[] = {
    {"author_posts_listed", .index = "author_posts (shard, author, id) WHERE NOT unlisted"},
    {"author_posts_public", .index = "author_posts (id) INCLUDE (author) "
                                     "WHERE reply_to IS NULL AND NOT plain AND NOT unlisted"},
    {"author_posts_quotes", .index = "author_posts (repost_of, id) INCLUDE (author) "
                                     "WHERE repost_of IS NOT NULL AND NOT plain"},
    {"author_posts_expiring", .index = "author_posts (expires_ms) WHERE expires_ms IS NOT NULL"},
    {"posts_replies", .index = "posts (reply_to, id) WHERE reply_to IS NOT NULL"},
    {"posts_mentions", .index = "posts USING gin ((traits -> 'mentions')) WITH (fastupdate = off) "
                                "WHERE traits ? 'mentions'"},
    {"likes_newest", .index = "likes (liker, since, post) WHERE -since < 0"},
    {"relations_lapsing", .index = "relations (mute_until_ms) WHERE mute_until_ms IS NOT NULL"},
    {0},
};

static const struct migration_task suspension_indexes[] = {
    {"users_lapsing", .index = "users (suspended_until_ms) WHERE suspended_until_ms IS NOT NULL"},
    {0},
};

static const struct migration migrations[] = {
    {1, "create the tables", SQL_MIGRATION_1, NULL},
    {2, "give tables plain names, and keep track of upgrades", SQL_MIGRATION_2, NULL},
    {3, "log counts and readers' own reactions", SQL_MIGRATION_3, NULL},
    {4, "index the lists of follows, mutes and blocks", "", list_indexes},
    {5, "keep track of threads, and count only what shows", SQL_MIGRATION_5, moderation_tasks},
    {6, "stage imports", SQL_MIGRATION_6, NULL},
    {7, "count only the plain reposts whose originals show", SQL_MIGRATION_7, orphan_tasks},
    {8, "guard against wrong clocks, stuck writes and copies", SQL_MIGRATION_8, NULL},
    {9, "add topics, groups, lists, audiences, threads and reactions", SQL_MIGRATION_9,
     feed_indexes},
    {10, "report acts to the parts", SQL_MIGRATION_10, NULL},
    {13, "hold posts, end suspensions, and add roles in groups", SQL_MIGRATION_13,
     suspension_indexes},
    {18, "write a post's body in its own commit", "", NULL},
    {19, "log a commit's posts in one row, and the opening of timelines", "", NULL},
    {0},
};

/* Posts, relations, likes and entries are erased as ordinary writes, so that counts and caches
 * follow. */
static const struct sharded_table tables[] = {
    {.name = "relations"},
    {.name = "posts"},
    {.name = "author_posts"},
    {.name = "post_keys", .erased_by = "author"},
    {.name = "likes"},
    {.name = "counts"},
    {.name = "source_posts"},
    {.name = "entries"},
    {.name = "tallies"},
    {.name = "releases"},
    {.name = "roles", .erased_by = "owner"},
    {.name = "users"},
    {.name = "pending_recounts"},
    {.name = "pending_originals"},
    {.name = "uncounted_follows"},
    {.name = "idempotency", .erased_by = "author"},
    {0},
};

/* clang-format off */
static const char routines[] =
    SQL_ROUTINES_VERSION
    SQL_ROUTINES_BACKFILL
    SQL_ROUTINES_SHARDS
    SQL_ROUTINES_CLOCK
    SQL_ROUTINES_ACTS
    SQL_ROUTINES_NAMESPACE
    SQL_ROUTINES_RECOUNTS
    SQL_ROUTINES_USERS
    SQL_ROUTINES_RELATIONS
    SQL_ROUTINES_PENDING
    SQL_ROUTINES_ENTRIES
    SQL_ROUTINES_ROLES
    SQL_ROUTINES_SOURCES
    SQL_ROUTINES_POSTS
    SQL_ROUTINES_BODIES
    SQL_ROUTINES_HIDING
    SQL_ROUTINES_LIKES
    SQL_ROUTINES_COUNTS
    SQL_ROUTINES_REPOSTS
    SQL_ROUTINES_ORPHANS
    SQL_ROUTINES_OUTBOX
    SQL_ROUTINES_ERASURE
    SQL_ROUTINES_SWEEP
    SQL_ROUTINES_DATES
    SQL_ROUTINES_IMPORT
    SQL_ROUTINES_MOVES
    SQL_ROUTINES_REPAIR;
/* clang-format on */

const struct schema core_schema = {migrations, tables, routines, NULL};

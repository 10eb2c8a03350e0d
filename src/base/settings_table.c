#include "base/settings_table.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

#include "base/mem.h"

#define AT(member) .offset = offsetof(struct settings, member)
#define SECOND INT64_C(1000)
#define DAY (86400 * SECOND)

enum {
    KEY_MAX = 63
};

/* In the order of enum log_level. */
static const char *const log_levels[] = {"debug", "info", "warn", "error", "off", NULL};

/* In the order of enum compression_setting. */
static const char *const compressions[] = {"off", "gzip", NULL};

const char *const setting_flags[] = {"false", "true", NULL};

/* clang-format off */
const struct setting setting_table[] = {
    {"api.listen", SETTING_ADDRESS, AT(api.listen), "127.0.0.1:8080",
     .help = "Where the API listens."},
    {"api.threads", SETTING_QUANTITY, AT(api.threads), "1",
     .range = {QUANTITY_COUNT, 1, 256},
     .help = "Event loops that serve requests, each with its own connections."},
    {"api.timeout", SETTING_QUANTITY, AT(api.timeout_ms), "5s",
     .range = {QUANTITY_DURATION, 10, 600 * SECOND},
     .help = "A request that takes longer fails with 503."},
    {"api.client_timeout", SETTING_QUANTITY, AT(api.client_timeout_ms), "30s",
     .range = {QUANTITY_DURATION, SECOND, 120 * SECOND},
     .help = "A client that takes longer to send a request or read an answer is cut off."},
    {"api.heartbeat", SETTING_QUANTITY, AT(api.heartbeat_ms), "15s",
     .range = {QUANTITY_DURATION, 100, 600 * SECOND},
     .help = "A quiet stream is sent a comment this often, which also finds clients that have left."},
    {"api.compression", SETTING_CHOICE, AT(api.compression), "gzip",
     .choices = compressions,
     .help = "With gzip, answers of 1 KB or more are compressed for clients that ask."},
    {"api.cors_origins", SETTING_ORIGINS, AT(api.cors_origins), "",
     .help = "The origins whose pages may call the API, with commas between them, or * for any."},
    {"api.tls_certificate", SETTING_TEXT, AT(api.tls_certificate), "",
     .help = "A PEM file with the certificate chain. With this and its key, the API speaks TLS."},
    {"api.tls_key", SETTING_TEXT, AT(api.tls_key), "",
     .help = "A PEM file with the certificate's private key."},

    {"admin.listen", SETTING_ADDRESS, AT(admin.listen), "127.0.0.1:8081",
     .help = "Where the console, metrics and health checks are served. Only the console asks for a key."},
    {"admin.allow_reset", SETTING_CHOICE, AT(admin.allow_reset), "false",
     .choices = setting_flags,
     .help = "Whether feedctl reset may delete all data. It is for tests and staging."},

    {"worker.threads", SETTING_QUANTITY, AT(worker.threads), "1",
     .range = {QUANTITY_COUNT, 1, 256},
     .help = "Event loops that deliver posts."},

    {"auth.server_keys", SETTING_KEYS, AT(auth.server_keys), "",
     .secret = true, .required = true,
     .help = "The keys of the app's back end. Any of them is accepted."},
    {"auth.jwt_secrets", SETTING_KEYS, AT(auth.jwt_secrets), "",
     .secret = true,
     .help = "HS256 secrets for users' tokens. The first signs, and all verify."},
    {"auth.jwt_issuer", SETTING_TEXT, AT(auth.jwt_issuer), "",
     .help = "If set, a user's token must name this issuer."},
    {"auth.jwt_audience", SETTING_TEXT, AT(auth.jwt_audience), "",
     .help = "A user's token must name this audience, or none if this is not set."},
    {"auth.jwks_url", SETTING_TEXT, AT(auth.jwks_url), "",
     .help = "Where an identity provider lists its RS256, ES256 and EdDSA keys."},
    {"auth.jwks_tls_ca", SETTING_TEXT, AT(auth.jwks_tls_ca), "",
     .help = "A PEM file with the authorities to trust for that URL, in place of the system's."},
    {"auth.jwks_refresh", SETTING_QUANTITY, AT(auth.jwks_refresh_ms), "5m",
     .range = {QUANTITY_DURATION, SECOND, DAY},
     .help = "The keys are fetched this often, so a withdrawn key works for at most this long."},
    {"auth.default_scope", SETTING_TEXT, AT(auth.default_scope), "read",
     .help = "What a token may do that names none of feedd's scopes."},
    {"auth.leeway", SETTING_QUANTITY, AT(auth.leeway_ms), "30s",
     .range = {QUANTITY_DURATION, 0, 600 * SECOND},
     .help = "How far a token's nbf and iat may be ahead of this host's clock."},

    {"postgres.timeout", SETTING_QUANTITY, AT(postgres.timeout_ms), "3s",
     .range = {QUANTITY_DURATION, 10, 600 * SECOND},
     .help = "A server that owes an answer for this long counts as down."},
    {"postgres.allow_fsync_off", SETTING_CHOICE, AT(postgres.allow_fsync_off), "false",
     .choices = setting_flags,
     .help = "Whether to start on a server that loses commits in a power cut. It is for tests."},

    {"redis.address", SETTING_ADDRESS, AT(redis.address), "127.0.0.1:6379",
     .help = "The Redis that holds timelines."},
    {"redis.cluster", SETTING_ADDRESSES, AT(redis.cluster), "",
     .help = "Some nodes of a Redis Cluster, with commas between them, in place of the address."},
    {"redis.user", SETTING_TEXT, AT(redis.user), "",
     .help = "The user to log in as, where Redis has several."},
    {"redis.password", SETTING_TEXT, AT(redis.password), "",
     .secret = true,
     .help = "The password, where Redis asks for one."},
    {"redis.tls", SETTING_CHOICE, AT(redis.tls), "false",
     .choices = setting_flags,
     .help = "Whether to speak TLS to Redis, as each of the next three settings also implies."},
    {"redis.tls_ca", SETTING_TEXT, AT(redis.tls_ca), "",
     .help = "A PEM file with the authorities to trust for Redis, in place of the system's."},
    {"redis.tls_certificate", SETTING_TEXT, AT(redis.tls_certificate), "",
     .help = "A PEM file with a certificate, where Redis asks its clients for one."},
    {"redis.tls_key", SETTING_TEXT, AT(redis.tls_key), "",
     .help = "A PEM file with the private key of the certificate for Redis."},
    {"redis.timeout", SETTING_QUANTITY, AT(redis.timeout_ms), "1s",
     .range = {QUANTITY_DURATION, 10, 600 * SECOND},
     .help = "A Redis that owes an answer for this long counts as down."},

    {"nats.url", SETTING_TEXT, AT(nats.url), "nats://127.0.0.1:4222",
     .secret = true, .required = true,
     .help = "A NATS server with JetStream, or several with commas between. May hold a password."},
    {"nats.stream", SETTING_NAME, AT(nats.stream), "feedd",
     .help = "The stream of fan-out jobs."},
    {"nats.replicas", SETTING_QUANTITY, AT(nats.replicas), "1",
     .range = {QUANTITY_COUNT, 1, 5},
     .help = "The copies that the stream is created with: 3 on a cluster."},
    {"nats.credentials", SETTING_TEXT, AT(nats.credentials), "",
     .help = "A .creds file with a user's JWT and seed, as hosted NATS gives out."},
    {"nats.nkey", SETTING_TEXT, AT(nats.nkey), "",
     .help = "A user's public nkey, which starts with U, where NATS logs in by that alone."},
    {"nats.nkey_seed", SETTING_TEXT, AT(nats.nkey_seed), "",
     .help = "A file with the seed of that nkey."},
    {"nats.tls_ca", SETTING_TEXT, AT(nats.tls_ca), "",
     .help = "A PEM file with the authorities to trust for tls://, in place of the system's."},
    {"nats.tls_certificate", SETTING_TEXT, AT(nats.tls_certificate), "",
     .help = "A PEM file with a certificate, where NATS asks its clients for one."},
    {"nats.tls_key", SETTING_TEXT, AT(nats.tls_key), "",
     .help = "A PEM file with that certificate's private key."},

    {"cache.size", SETTING_QUANTITY, AT(cache.size), "256MB",
     .range = {QUANTITY_SIZE, 1 << 10, INT64_C(1) << 40},
     .help = "Memory for posts and relations in each API process."},

    {"fanout.threshold", SETTING_QUANTITY, AT(live.fanout_threshold), "10000",
     .range = {QUANTITY_COUNT, 0, INT64_MAX}, .live = true,
     .help = "Posts of authors with this many followers or more are pulled; others are pushed."},

    {"timeline.cap", SETTING_QUANTITY, AT(live.timeline_cap), "800",
     .range = {QUANTITY_COUNT, 1, 1000000}, .live = true,
     .help = "Ids kept in a timeline. Pages beyond them are read from PostgreSQL."},
    {"timeline.idle", SETTING_QUANTITY, AT(live.timeline_idle_ms), "7d",
     .range = {QUANTITY_DURATION, 100, 3650 * DAY}, .live = true,
     .help = "A timeline that is not read for this long is dropped."},

    {"ranking.likes", SETTING_QUANTITY, AT(live.ranking.likes), "1",
     .range = {QUANTITY_COUNT, 0, 1000000}, .live = true,
     .help = "The points that a like gives a post in order=top."},
    {"ranking.replies", SETTING_QUANTITY, AT(live.ranking.replies), "2",
     .range = {QUANTITY_COUNT, 0, 1000000}, .live = true,
     .help = "The points for a reply."},
    {"ranking.reposts", SETTING_QUANTITY, AT(live.ranking.reposts), "2",
     .range = {QUANTITY_COUNT, 0, 1000000}, .live = true,
     .help = "The points for a repost or a quote."},
    {"ranking.half_life", SETTING_QUANTITY, AT(live.ranking.half_life_ms), "6h",
     .range = {QUANTITY_DURATION, 1, 3650 * DAY}, .live = true,
     .help = "A post loses half of its points in this time."},

    {"reactions.kinds", SETTING_WORDS, AT(live.reaction_kinds), "", .live = true,
     .help = "The reactions that users can give a post besides a like, with commas between them."},

    {"limits.user_rate", SETTING_QUANTITY, AT(live.user_rate), "6000",
     .range = {QUANTITY_COUNT, 0, 1000000000}, .live = true,
     .help = "Requests a minute for a user's token, in each API process. 0 is no limit."},
    {"limits.follows", SETTING_QUANTITY, AT(limits.follows), "100000",
     .range = {QUANTITY_COUNT, 1, 10000000},
     .help = "Accounts that one user may follow."},
    {"limits.mutes", SETTING_QUANTITY, AT(limits.mutes), "100000",
     .range = {QUANTITY_COUNT, 1, 10000000},
     .help = "Accounts that one user may mute."},
    {"limits.blocks", SETTING_QUANTITY, AT(limits.blocks), "100000",
     .range = {QUANTITY_COUNT, 1, 10000000},
     .help = "Accounts that one user may block."},
    {"limits.connections", SETTING_QUANTITY, AT(limits.connections), "20000",
     .range = {QUANTITY_COUNT, 1, 1000000},
     .help = "Clients' connections, for each API thread."},
    {"limits.streams", SETTING_QUANTITY, AT(limits.streams), "15000",
     .range = {QUANTITY_COUNT, 1, 1000000},
     .help = "Open streams, for each API thread. More get 503."},
    {"limits.user_streams", SETTING_QUANTITY, AT(limits.user_streams), "100",
     .range = {QUANTITY_COUNT, 1, 1000000},
     .help = "Open streams with one user's tokens, for each API thread. More get 429."},
    {"limits.client_memory", SETTING_QUANTITY, AT(limits.client_memory), "256MB",
     .range = {QUANTITY_SIZE, 16 << 20, INT64_C(1) << 40},
     .help = "Memory for unfinished requests and unread answers, for each API thread."},
    {"limits.rebuilds", SETTING_QUANTITY, AT(limits.rebuilds), "2",
     .range = {QUANTITY_COUNT, 1, 64},
     .help = "Scans of the author index at a time, for each thread and server."},
    {"limits.pages", SETTING_QUANTITY, AT(limits.pages), "1024",
     .range = {QUANTITY_COUNT, 1, 16000},
     .help = "Pages that wait for Redis, for each API thread. After a short burst, more get 503."},
    {"limits.cold_pages", SETTING_QUANTITY, AT(limits.cold_pages), "512",
     .range = {QUANTITY_COUNT, 1, 1000000},
     .help = "Pages that wait for the author index, for each API thread. More get 503."},
    {"limits.writes", SETTING_QUANTITY, AT(limits.writes), "1024",
     .range = {QUANTITY_COUNT, 1, 1000000},
     .help = "Writes under way, for each API thread. More get 503."},
    {"limits.backlog", SETTING_QUANTITY, AT(limits.backlog), "1000000",
     .range = {QUANTITY_COUNT, 1, 1000000000},
     .help = "Undelivered writes on one server. Beyond these, new posts get 503."},

    {"notifications.enabled", SETTING_CHOICE, AT(notifications.enabled), "true",
     .choices = setting_flags,
     .help = "Whether users are notified of likes, replies, follows and the like."},
    {"notifications.keep", SETTING_QUANTITY, AT(notifications.keep_ms), "90d",
     .range = {QUANTITY_DURATION, SECOND, 3650 * DAY},
     .help = "A notification is removed this long after its latest activity."},

    {"moderation.hold", SETTING_CHOICE, AT(live.holds_posts), "false",
     .choices = setting_flags, .live = true,
     .help = "Whether all that users write with their own tokens is held until it is released."},
    {"moderation.daily_reports", SETTING_QUANTITY, AT(moderation.daily_reports), "100",
     .range = {QUANTITY_COUNT, 1, 10000},
     .help = "How many posts and users one user may report in a day."},
    {"moderation.keep", SETTING_QUANTITY, AT(moderation.keep_ms), "90d",
     .range = {QUANTITY_DURATION, SECOND, 3650 * DAY},
     .help = "Reports, and their copies of a post, are removed this long after they are closed."},

    {"events.types", SETTING_TEXT, AT(events.types), "",
     .help = "The events to keep for the app's back end, with commas between them, or all."},
    {"events.keep", SETTING_QUANTITY, AT(events.keep_ms), "7d",
     .range = {QUANTITY_DURATION, SECOND, 3650 * DAY},
     .help = "An event is removed after this long, but not before the webhook has taken it."},

    {"webhook.url", SETTING_TEXT, AT(webhook.url), "",
     .secret = true,
     .help = "Where the workers post each event. May hold a password."},
    {"webhook.secret", SETTING_KEYS, AT(webhook.secrets), "",
     .secret = true,
     .help = "The key that signs events: whsec_ and base64. While you change it, give both."},
    {"webhook.tls_ca", SETTING_TEXT, AT(webhook.tls_ca), "",
     .help = "A PEM file with the authorities to trust for the webhook, in place of the system's."},
    {"webhook.timeout", SETTING_QUANTITY, AT(webhook.timeout_ms), "15s",
     .range = {QUANTITY_DURATION, 100, 600 * SECOND},
     .help = "An event that gets no answer for this long is sent again."},
    {"webhook.concurrency", SETTING_QUANTITY, AT(webhook.concurrency), "1",
     .range = {QUANTITY_COUNT, 1, 64},
     .help = "Events on their way at a time. With more than 1, they may arrive out of order."},

    {"messages.enabled", SETTING_CHOICE, AT(messages.enabled), "false",
     .choices = setting_flags,
     .help = "Whether users can write to each other."},
    {"messages.daily_conversations", SETTING_QUANTITY, AT(messages.daily_conversations), "100",
     .range = {QUANTITY_COUNT, 1, 1000000},
     .help = "How many conversations one user may start in a day."},
    {"messages.presence", SETTING_QUANTITY, AT(messages.presence_ms), "30s",
     .range = {QUANTITY_DURATION, SECOND, 600 * SECOND},
     .help = "A user is online, or typing, for this long after their last sign of life."},

    {"files.store", SETTING_TEXT, AT(files.store), "",
     .help = "A folder that all processes share, or s3://BUCKET. It switches files on."},
    {"files.base_url", SETTING_TEXT, AT(files.base_url), "",
     .help = "Where users reach the API. Without it, a file's URL is only a path."},
    {"files.quota", SETTING_QUANTITY, AT(files.quota), "10GB",
     .range = {QUANTITY_SIZE, 1 << 20, INT64_C(1) << 50},
     .help = "How much one user may store."},
    {"files.keep_unused", SETTING_QUANTITY, AT(files.keep_unused_ms), "1d",
     .range = {QUANTITY_DURATION, SECOND, 30 * DAY},
     .help = "A chunk that no file has taken is removed after this long."},
    {"files.picture_pixels", SETTING_QUANTITY, AT(files.picture_pixels), "100000000",
     .range = {QUANTITY_COUNT, 1, 1000000000},
     .help = "A picture with more pixels, over all its frames, cannot be attached."},
    {"files.picture_memory", SETTING_QUANTITY, AT(files.picture_memory), "1GB",
     .range = {QUANTITY_SIZE, 64 << 20, INT64_C(1) << 40},
     .help = "What libvips may use for one picture."},
    {"files.picture_time", SETTING_QUANTITY, AT(files.picture_time_ms), "20s",
     .range = {QUANTITY_DURATION, 1, 60 * SECOND},
     .help = "The time that libvips has for one picture."},
    {"files.s3_endpoint", SETTING_TEXT, AT(files.s3_endpoint), "",
     .help = "The URL of the S3 server, without the bucket."},
    {"files.s3_region", SETTING_TEXT, AT(files.s3_region), "us-east-1",
     .help = "The region of the bucket."},
    {"files.s3_access_key", SETTING_TEXT, AT(files.s3_access_key), "",
     .help = "The id of the key for S3."},
    {"files.s3_secret_key", SETTING_TEXT, AT(files.s3_secret_key), "",
     .secret = true,
     .help = "The secret of that key."},

    {"links.base_url", SETTING_TEXT, AT(links.base_url), "",
     .help = "What stands before /l/CODE in a short link. It switches links on."},
    {"links.daily", SETTING_QUANTITY, AT(links.daily), "1000",
     .range = {QUANTITY_COUNT, 1, 1000000000},
     .help = "How many links one user may make in a day."},

    {"log.level", SETTING_CHOICE, AT(log.level), "info",
     .choices = log_levels,
     .help = "The least severe lines to log."},
    {0},
};
/* clang-format on */

/* Levenshtein's, with one row of the matrix at a time. `known` has at most KEY_MAX letters. */
size_t setting_edit_distance(const char *typed, const char *known)
{
    size_t size = strlen(known);
    size_t row[KEY_MAX + 1];
    for (size_t j = 0; j <= size; j++)
        row[j] = j;
    for (; *typed != '\0'; typed++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= size; j++) {
            size_t replace = diagonal + (tolower((unsigned char)*typed) != known[j - 1]);
            diagonal = row[j];
            row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[size];
}

const struct setting *setting_nearest(const char *key, size_t *distance)
{
    const struct setting *nearest = setting_table;
    *distance = SIZE_MAX;
    SETTINGS_FOREACH (setting) {
        size_t edits = setting_edit_distance(key, setting->key);
        if (edits < *distance) {
            nearest = setting;
            *distance = edits;
        }
    }
    return nearest;
}

/* The only setting whose name is that of `key`, if there is one: a right name in a wrong section.
 */
static const struct setting *namesake(const char *key)
{
    const char *dot = strrchr(key, '.');
    const struct setting *found = NULL;
    size_t count = 0;
    SETTINGS_FOREACH (setting) {
        if (strcasecmp(strchr(setting->key, '.') + 1, dot != NULL ? dot + 1 : key) == 0) {
            found = setting;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

static bool is_near_servers(const char *key)
{
    char *section = mem_copy(key, strcspn(key, "."));
    bool near = setting_edit_distance(section, "servers") <= SETTING_TYPO_DISTANCE;
    free(section);
    return near;
}

const struct setting *setting_find(const char *key, struct error *error)
{
    size_t distance;
    const struct setting *nearest = setting_nearest(key, &distance);
    if (distance == 0)
        return nearest;
    const struct setting *same_name = namesake(key);
    const char *meant = same_name != NULL ? same_name->key : nearest->key;
    error_format(error, STATUS_INVALID, "unknown setting \"%.60s\"; the nearest known one is %s",
                 key, is_near_servers(key) ? "a line of [servers]" : meant);
    return NULL;
}

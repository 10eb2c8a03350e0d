/*
 * The settings. Each is declared once, in settings_table.c, and parsing and checks follow from
 * that table. A test keeps the sample file and the reference in step with it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buf.h"
#include "base/right.h"
#include "base/status.h"
#include "base/words.h"

enum {
    SERVERS_MAX = 256,
    LIVE_IN_DOUBT = -1, /* in place of a live setting that has a mistake; no range includes it */
};

enum compression_setting {
    COMPRESSION_OFF,
    COMPRESSION_GZIP,
};

/* What `order=top` weighs. */
struct rank_weights {
    int64_t likes;
    int64_t replies;
    int64_t reposts;
    int64_t half_life_ms;
};

/* What changes without a restart. PostgreSQL holds these; the file only proposes them. */
struct live_settings {
    int64_t fanout_threshold;
    int64_t timeline_cap;
    int64_t timeline_idle_ms;
    int64_t user_rate; /* requests a minute; 0 for no limit */
    struct rank_weights ranking;
    struct words reaction_kinds;
    int64_t holds_posts;
};

struct address {
    char *host;
    int port;
};

struct address_list {
    struct address *items;
    size_t count;
};

struct string_list {
    char **items;
    size_t count;
};

/* One line of [servers]. */
struct server_setting {
    char *name;
    char *conninfo;
};

/* One line of [keys]. */
struct named_key {
    char *name;
    char *secret;
    unsigned rights;
};

/* Owns its strings, which are NULL where nothing is set. Nothing changes it once it is loaded. */
struct settings {
    struct {
        struct address listen;
        int64_t threads;
        int64_t timeout_ms;
        int64_t client_timeout_ms;
        int64_t heartbeat_ms;
        int64_t compression; /* enum compression_setting */
        struct string_list cors_origins;
        char *tls_certificate;
        char *tls_key;
    } api;
    struct {
        struct address listen;
        int64_t allow_reset;
    } admin;
    struct {
        int64_t threads;
    } worker;
    struct {
        struct string_list server_keys;
        struct string_list jwt_secrets; /* the first signs; all verify */
        char *jwt_issuer;
        char *jwt_audience;
        char *jwks_url;
        char *jwks_tls_ca;
        int64_t jwks_refresh_ms;
        char *default_scope;
        int64_t leeway_ms;
    } auth;
    struct {
        struct named_key *items;
        size_t count;
    } keys;
    struct {
        struct server_setting *items; /* the first is the home server */
        size_t count;
    } servers;
    struct {
        int64_t timeout_ms;
        int64_t allow_fsync_off;
    } postgres;
    struct {
        struct address address;
        struct address_list cluster;
        char *user;
        char *password;
        int64_t tls;
        char *tls_ca;
        char *tls_certificate;
        char *tls_key;
        int64_t timeout_ms;
    } redis;
    struct {
        char *url;
        char *stream;
        int64_t replicas;
        char *credentials;
        char *nkey;
        char *nkey_seed;
        char *tls_ca;
        char *tls_certificate;
        char *tls_key;
    } nats;
    struct {
        int64_t size; /* bytes */
    } cache;
    struct {
        int64_t follows;
        int64_t mutes;
        int64_t blocks;
        int64_t connections;
        int64_t streams;
        int64_t user_streams;
        int64_t client_memory; /* bytes */
        int64_t rebuilds;
        int64_t pages;
        int64_t cold_pages;
        int64_t writes;
        int64_t backlog;
    } limits;
    struct {
        int64_t enabled;
        int64_t keep_ms;
    } notifications;
    struct {
        int64_t daily_reports;
        int64_t keep_ms;
    } moderation;
    struct {
        char *types;
        int64_t keep_ms;
    } events;
    struct {
        char *url;
        struct string_list secrets;
        char *tls_ca;
        int64_t timeout_ms;
        int64_t concurrency;
    } webhook;
    struct {
        int64_t enabled;
        int64_t daily_conversations;
        int64_t presence_ms;
    } messages;
    struct {
        char *store;
        char *base_url;
        int64_t quota; /* bytes */
        int64_t keep_unused_ms;
        int64_t picture_pixels;
        int64_t picture_memory; /* bytes */
        int64_t picture_time_ms;
        char *s3_endpoint;
        char *s3_region;
        char *s3_access_key;
        char *s3_secret_key;
    } files;
    struct {
        char *base_url;
        int64_t daily;
    } links;
    struct {
        int64_t level; /* an enum log_level */
    } log;
    struct live_settings live;

    /* For reloads. Both are JSON objects, by key. */
    struct json_t *file_lines;  /* where the file sets it */
    struct json_t *file_values; /* what needs a restart, before the environment had its say */

    struct json_t *in_doubt; /* an object, by key; see settings_doubt.h */
};

/* The line of the file that sets `key`, or 0. */
int settings_line(const struct settings *settings, const char *key);

/* The live settings as PostgreSQL keeps them: {"fanout.threshold": 10000, ...}. Free the text. */
char *live_settings_to_json(const struct live_settings *live);

/*
 * Sets those that `json` names, and passes over keys that a later version may have added. It fails
 * if that would leave one at LIVE_IN_DOUBT.
 */
bool live_settings_from_json(struct live_settings *live, const char *json, struct error *error);

/* Adds a line for each of the `given` that is not in force, which says why. */
void live_settings_list_ignored(const struct live_settings *given,
                                const struct live_settings *in_force, struct buf *lines);

/*
 * A JSON object with a keyed hash of what the file says for each setting that needs a restart. A
 * process publishes it, so that a reload can tell which of those have changed. Free the text.
 */
char *settings_fingerprints(const struct settings *settings, const uint8_t key[16]);

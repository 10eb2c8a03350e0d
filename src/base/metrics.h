/* Counters for Prometheus. Each thread adds to its own set, and a scrape sums them. */
#pragma once

#include <stdint.h>

#include "base/buf.h"

/* name in code, name without the prefix, labels, help. Rows of one name stand together. */
#define METRICS_TABLE(X)                                                                           \
    X(METRIC_ANSWERS_2XX, "http_answers_total", "{class=\"2xx\"}", "Answers on the API port.")     \
    X(METRIC_ANSWERS_4XX, "http_answers_total", "{class=\"4xx\"}", "")                             \
    X(METRIC_ANSWERS_5XX, "http_answers_total", "{class=\"5xx\"}", "")                             \
    X(METRIC_OVERLOADS, "overloaded_total", "", "Requests refused for overload.")                  \
    X(METRIC_CUT_FOR_ROOM, "cut_connections_total", "{limit=\"count\"}", "Closed for a limit.")    \
    X(METRIC_CUT_FOR_MEMORY, "cut_connections_total", "{limit=\"memory\"}", "")                    \
    X(METRIC_CUT_FOR_TIME, "cut_connections_total", "{limit=\"time\"}", "")                        \
    X(METRIC_CUT_FOR_FRAMES, "cut_connections_total", "{limit=\"frames\"}", "")                    \
    X(METRIC_KEY_FETCHES, "key_fetches_total", "{result=\"ok\"}", "Reads of auth.jwks_url.")       \
    X(METRIC_FAILED_KEY_FETCHES, "key_fetches_total", "{result=\"failed\"}", "")                   \
    X(METRIC_POSTS_PUSHED, "posts_total", "{delivery=\"push\"}", "Posts committed.")               \
    X(METRIC_POSTS_PULLED, "posts_total", "{delivery=\"pull\"}", "")                               \
    X(METRIC_POSTS_DEMOTED, "demoted_posts_total", "", "Posts pulled after their fan-out failed.") \
    X(METRIC_LIKES, "likes_total", "", "Likes and unlikes committed.")                             \
    X(METRIC_STREAMS_OPENED, "streams_opened_total", "", "Streams of a feed that have begun.")     \
    X(METRIC_STREAMS_CLOSED, "streams_closed_total", "", "Streams of a feed that have ended.")     \
    X(METRIC_STREAM_EVENTS, "stream_events_total", "", "Posts, edits and deletions sent on them.") \
    X(METRIC_FEED_PAGES, "feed_pages_total", "", "Pages of home feeds served.")                    \
    X(METRIC_PARTIAL_PAGES, "partial_pages_total", "", "Pages marked as partial.")                 \
    X(METRIC_REBUILDS, "rebuilds_total", "", "Timelines built.")                                   \
    X(METRIC_INDEX_READS, "index_reads_total", "", "Reads of the author index, rebuilds too.")     \
    X(METRIC_POST_LOOKUPS, "cache_lookups_total", "{cache=\"posts\"}", "Lookups in the process.")  \
    X(METRIC_READER_LOOKUPS, "cache_lookups_total", "{cache=\"readers\"}", "")                     \
    X(METRIC_HISTORY_LOOKUPS, "cache_lookups_total", "{cache=\"histories\"}", "")                  \
    X(METRIC_POST_HITS, "cache_hits_total", "{cache=\"posts\"}", "Lookups that needed no load.")   \
    X(METRIC_READER_HITS, "cache_hits_total", "{cache=\"readers\"}", "")                           \
    X(METRIC_HISTORY_HITS, "cache_hits_total", "{cache=\"histories\"}", "")                        \
    X(METRIC_POST_LOADS, "cache_loads_total", "{cache=\"posts\"}", "Lookups sent to PostgreSQL.")  \
    X(METRIC_READER_LOADS, "cache_loads_total", "{cache=\"readers\"}", "")                         \
    X(METRIC_HISTORY_LOADS, "cache_loads_total", "{cache=\"histories\"}", "")                      \
    X(METRIC_DELIVERIES, "deliveries_total", "", "Posts times the followers that they went to.")   \
    X(METRIC_TIMELINE_WRITES, "timeline_writes_total", "", "Appends to timelines that existed.")   \
    X(METRIC_DORMANT, "dormant_followers_total", "", "Times a dormant follower was passed over.")  \
    X(METRIC_RELAYED, "relayed_total", "", "Overdue outbox rows that the relay took over.")        \
    X(METRIC_SET_ASIDE, "set_aside_total", "", "Writes set aside, since they cannot be finished.") \
    X(METRIC_NOTIFICATIONS, "notifications_total", "", "Deliveries of news to a notification.")    \
    X(METRIC_MESSAGES, "messages_total", "", "Direct messages committed.")                         \
    X(METRIC_CHUNKS_STORED, "chunks_total", "{act=\"stored\"}", "Chunks in files.store.")          \
    X(METRIC_CHUNKS_REMOVED, "chunks_total", "{act=\"removed\"}", "")                              \
    X(METRIC_CLICKS, "clicks_total", "{result=\"stored\"}", "Clicks on short links.")              \
    X(METRIC_LOST_CLICKS, "clicks_total", "{result=\"lost\"}", "")                                 \
    X(METRIC_WEBHOOKS, "webhooks_total", "{result=\"ok\"}", "Events sent to webhook.url.")         \
    X(METRIC_FAILED_WEBHOOKS, "webhooks_total", "{result=\"failed\"}", "")                         \
    X(METRIC_TICKS, "ticks_total", "", "Reads of a server's clock and change log.")

enum metric {
#define X(metric, name, labels, help) metric,
    METRICS_TABLE(X)
#undef X
    METRIC_COUNT
};

void metrics_add(enum metric metric, uint64_t amount);
uint64_t metrics_total(enum metric metric);

/* Different for each thread, so that each can count in memory of its own. */
unsigned metrics_thread_number(void);

/* These add to `out`, in Prometheus's text format. */
void metrics_write_counters(struct buf *out);
void metrics_write_gauge(struct buf *out, const char *name, const char *help, double value);
void metrics_write_heading(struct buf *out, const char *name, const char *help, const char *type);

/* What the NATS client takes and gives. */
#pragma once

#include "loopio/loop.h"

struct lio_nats;
struct lio_nats_listener;
struct lio_nats_consumer;

struct lio_nats_options {
    const char *url; /* or several, separated by commas */
    const char *name;
    const char *credentials; /* a file with a user's JWT and seed; may be NULL */
    const char *nkey;        /* or a public key, with the file of its seed */
    const char *nkey_seed;
    const char *tls_ca; /* these three are PEM files, and may be NULL */
    const char *tls_certificate;
    const char *tls_key;
    int stream_replicas;         /* 0 is 1 */
    const char *stream;          /* a work queue */
    const char *stream_subjects; /* such as "jobs.*" */
    int64_t stream_max_bytes;    /* beyond this, the oldest messages are dropped */
    size_t max_unsent_bytes;     /* beyond this, lio_nats_publish() drops messages */
    lio_state_fn *on_state;      /* may be NULL; runs on any thread */
    void *context;
};

struct lio_nats_consumer_options {
    const char *name; /* of a durable consumer, which all who use this name share */
    const char *subject;
    size_t window;    /* it holds about this many messages at most, taken or not */
    lio_fn *on_ready; /* runs on the loop when messages have arrived */
    void *context;
};

struct lio_nats_message {
    const void *data;
    size_t size;
};

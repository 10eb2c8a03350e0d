/*
 * Keeps an identity provider's keys current, on a thread of its own. It fetches them at the start,
 * at each auth.jwks_refresh, and when a token names a key that it lacks. A fetch that fails changes
 * nothing, so the keys outlast the provider's outage. Any thread may call it.
 */
#pragma once

#include "base/settings.h"
#include "tokens/jws.h"

struct key_watch;

/* `settings` must outlive it. */
struct key_watch *key_watch_start(const struct settings *settings);
void key_watch_stop(struct key_watch *watch);

/* Fails with STATUS_PENDING while a fetch is under way that may bring the token's key. */
bool key_watch_check(struct key_watch *watch, const struct jws *jws, struct error *error);

/* Rises whenever the provider has withdrawn a key. Read it before a check whose result is kept. */
uint64_t key_watch_withdrawals(const struct key_watch *watch);

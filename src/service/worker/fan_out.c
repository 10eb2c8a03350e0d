/*
 * Posts of one author that have come equally far form a batch, and share one reading of the
 * followers. A round has a budget of followers, which its batches divide, so it takes about as long
 * whatever the size of their audiences. Audiences that overlap need few writes, and get twice the
 * budget. A batch that is alone gets several chunks, each read while Redis takes the one before.
 */
#include "service/worker/fan_out.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/crash_point.h"
#include "base/join.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/metrics.h"
#include "feed/pace.h"

enum {
    ROUND_FOLLOWERS = 1 << 19, /* about a second; the more, the more posts share each write */
    FOLLOWERS_WORTH_A_READ = ROUND_FOLLOWERS / 16,
    SHARED_WRITE_MIN = 4, /* batches to a write, from which a round costs half as much */
    CHUNKS_ALONE = 6,
};

struct round {
    struct service *service;
    size_t budget; /* of followers */
    size_t batch_count;
    struct fan_out_claim *claims; /* sorted, so that those of a batch stand together */
    struct author_batch *batches;
    struct related_users *chunks; /* one for each batch */
    struct related_users ahead;   /* the chunk after that of a lone batch */
    int chunks_ahead;             /* so far */
    size_t deliveries;            /* that are on their way to Redis */
    struct join preparing;        /* the followers, and who of them is dormant */
    bool knows_dormant;
    struct join join;
    size_t batches_retried;
    size_t claims_retried;
    struct error failure; /* the first among those */
    done_fn *done;
    void *context;
};

static void end(void *context, const struct error *error)
{
    struct round *round = context;
    round->done(round->context, error);
    for (size_t i = 0; i < round->batch_count; i++) {
        numbers_fini(&round->batches[i].posts);
        numbers_fini(&round->chunks[i].users);
    }
    numbers_fini(&round->ahead.users);
    free(round->chunks);
    free(round->batches);
    free(round->claims);
    free(round);
}

static void retry_batches_alone(void *context, const struct error *error)
{
    struct round *round = context;
    error_keep_first(&round->failure, error);
    if (round->batches_retried == round->batch_count) {
        end(round, error_if_any(&round->failure));
        return;
    }
    const struct fan_out_claim *claims = round->claims + round->claims_retried;
    size_t count = round->batches[round->batches_retried++].posts.count;
    round->claims_retried += count;
    fan_out(round->service, claims, count, retry_batches_alone, round);
}

/* Batches share commands, so one that is always refused would take the others with it. */
static void fail(struct round *round, const struct error *error)
{
    if (error->status == STATUS_REFUSED && round->batch_count > 1)
        retry_batches_alone(round, NULL);
    else
        end(round, error);
}

/* Only now, so that whoever takes the job finds the position that was saved. */
static void on_progress_saved(void *context, const struct error *error)
{
    struct round *round = context;
    crash_point("fan_out.progress_saved");
    const struct fan_out_claim *claim = round->claims;
    for (size_t i = 0; i < round->batch_count; i++)
        for (size_t n = 0; n < round->batches[i].posts.count; n++, claim++)
            if (round->chunks[i].more)
                bus_send_job(round->service->sender, JOBS_LARGE,
                             &(struct job){.post = claim->post, .lease = claim->lease});
    bus_send_soon(round->service->sender);
    end(round, error);
}

static void save_progress(struct round *round)
{
    crash_point("fan_out.delivered");
    struct store *store = round->service->store;
    bool for_relay = !bus_is_connected(round->service->process->bus);
    struct fan_out_claim *claim = round->claims;
    join_init(&round->join, on_progress_saved, round);
    join_add(&round->join);
    for (size_t i = 0; i < round->batch_count; i++) {
        const struct related_users *chunk = &round->chunks[i];
        for (size_t n = 0; n < round->batches[i].posts.count; n++, claim++) {
            log_debug(chunk->more ? "delivered a post in part" : "delivered a post", "request",
                      claim->request.text, "post", LOG_NUMBER(claim->post), "turn",
                      LOG_NUMBER(claim->lease));
            claim->position = chunk->next;
            if (chunk->more)
                outbox_advance(store, claim, for_relay, join_done, join_add(&round->join));
            else /* if this is lost, the relay only delivers the last chunk again */
                outbox_complete(store, claim->post, service_ignore, NULL);
        }
    }
    join_done(&round->join, NULL);
}

static bool reads_ahead(const struct round *round)
{
    return round->batch_count == 1 && round->chunks->more && round->chunks_ahead + 1 < CHUNKS_ALONE;
}

static void deliver(void *context, const struct error *error);

static void on_delivered(void *context, const struct error *error)
{
    struct round *round = context;
    if (error != NULL) {
        fail(round, error);
        return;
    }
    metrics_add(METRIC_DELIVERIES, round->deliveries);
    if (!reads_ahead(round)) {
        save_progress(round);
        return;
    }
    numbers_fini(&round->chunks[0].users);
    round->chunks[0] = round->ahead;
    round->ahead = (struct related_users){0};
    round->chunks_ahead++;
    deliver(round, NULL);
}

static void deliver(void *context, const struct error *error)
{
    struct round *round = context;
    if (error != NULL) {
        fail(round, error);
        return;
    }
    struct service *service = round->service;
    join_init(&round->join, on_delivered, round);
    join_add(&round->join);
    if (reads_ahead(round))
        relations_list(service->store, round->claims->author, RELATION_FOLLOWED_BY,
                       round->chunks->next, CHUNK_MAX, &round->ahead, join_done,
                       join_add(&round->join));

    round->deliveries = 0;
    for (size_t i = 0; i < round->batch_count; i++) {
        struct numbers *followers = &round->chunks[i].users;
        round->deliveries += round->batches[i].posts.count * followers->count;
        if (round->knows_dormant)
            timelines_drop_dormant(service->timelines, followers);
        round->batches[i].followers = *followers;
    }
    struct delivery_plan plan;
    delivery_plan_init(&plan, round->batches, round->batch_count);
    if (plan.count > 0)
        timelines_deliver(service->timelines, plan,
                          view_read(service->process->view).live.timeline_cap, join_done,
                          join_add(&round->join));
    else
        delivery_plan_fini(&plan);
    join_done(&round->join, NULL);
}

static bool has_room(const struct related_users *chunk)
{
    return chunk->more && chunk->users.count < CHUNK_MAX;
}

/* What small audiences leave of the budget goes to the others, so that more posts share a write. */
static void read_followers(void *context, const struct error *error)
{
    struct round *round = context;
    size_t read = 0;
    size_t readers = 0;
    for (size_t i = 0; i < round->batch_count; i++) {
        round->batches[i].followers = round->chunks[i].users;
        read += round->chunks[i].users.count;
        readers += has_room(&round->chunks[i]);
    }
    if (readers > 0 && round->budget == ROUND_FOLLOWERS &&
        round->budget - read < FOLLOWERS_WORTH_A_READ &&
        delivery_estimate_writes(round->batches, round->batch_count) <= read / SHARED_WRITE_MIN)
        round->budget *= 2;
    size_t left = round->budget - read;
    if (error != NULL || readers == 0 || left < FOLLOWERS_WORTH_A_READ) {
        join_done(&round->preparing, error);
        return;
    }
    const struct fan_out_claim *claim = round->claims;
    join_init(&round->join, read_followers, round);
    for (size_t i = 0; i < round->batch_count; claim += round->batches[i++].posts.count) {
        struct related_users *chunk = &round->chunks[i];
        if (has_room(chunk))
            relations_list(round->service->store, claim->author, RELATION_FOLLOWED_BY, chunk->next,
                           MIN(left / readers, CHUNK_MAX - chunk->users.count), chunk, join_done,
                           join_add(&round->join));
    }
}

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int by_batch(const struct fan_out_claim *a, const struct fan_out_claim *b)
{
    if (a->author != b->author)
        return compare(a->author, b->author);
    if (a->position.since != b->position.since)
        return compare(a->position.since, b->position.since);
    return compare(a->position.user, b->position.user);
}

static int by_batch_and_post(const void *left, const void *right)
{
    const struct fan_out_claim *a = left;
    const struct fan_out_claim *b = right;
    int order = by_batch(a, b);
    return order != 0 ? order : compare(a->post, b->post);
}

void fan_out(struct service *service, const struct fan_out_claim *claims, size_t count,
             done_fn *done, void *context)
{
    assert(count > 0);
    crash_point("fan_out.claimed");
    struct round *round = mem_new(sizeof *round);
    *round = (struct round){
        .service = service,
        .budget = ROUND_FOLLOWERS,
        .claims = mem_copy(claims, count * sizeof *claims),
        .batches = mem_new_array(count, sizeof *round->batches),
        .chunks = mem_new_array(count, sizeof *round->chunks),
        .done = done,
        .context = context,
    };
    qsort(round->claims, count, sizeof *claims, by_batch_and_post);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || by_batch(&round->claims[i - 1], &round->claims[i]) != 0)
            round->chunks[round->batch_count++] =
                (struct related_users){.more = true, .next = round->claims[i].position};
        numbers_add(&round->batches[round->batch_count - 1].posts, round->claims[i].post);
    }
    join_init(&round->preparing, deliver, round);
    join_add(&round->preparing);
    timelines_read_openings(service->timelines, &round->knows_dormant, join_done,
                            join_add(&round->preparing));
    read_followers(round, NULL);
}

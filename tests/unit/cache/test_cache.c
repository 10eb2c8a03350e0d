#include "unit.h"

#include "cache/cache.h"

enum {
    VALUE_SIZE = 448,
    CACHE_SIZE = 1000 * 512, /* a thousand values, with their overhead */
    KEY = 7,
};

static struct lio_loop *loop;
static struct cache *cache;
static struct cache_fill *fills[4];
static int fill_count;

struct request {
    struct cache_lookup lookup;
    void *value;
    bool done;
    enum status status;
};

static int set_up(void **state)
{
    (void)state;
    loop = lio_loop_new();
    cache = cache_new(CACHE_SIZE);
    fill_count = 0;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    cache_free(cache);
    lio_loop_free(loop);
    return 0;
}

static void note_fill(void *context, int64_t key, struct cache_fill *fill)
{
    (void)context;
    assert_int_equal(key, KEY);
    fills[fill_count++] = fill;
}

static void note_done(void *context, const struct error *error)
{
    struct request *request = context;
    request->done = true;
    request->status = error != NULL ? error->status : STATUS_OK;
    cached_release(request->value);
}

static void ask(struct request *request)
{
    static const int64_t key = KEY;
    *request = (struct request){
        .lookup = {loop, &key, &request->value, 1, note_fill, NULL, note_done, .context = request},
    };
    cache_lookup(cache, &request->lookup);
    assert_false(request->done);
}

static void *end_fill(int index, void *value, const struct error *error)
{
    cache_fill_end(fills[index], value, error);
    lio_loop_turn(loop, 0);
    return value;
}

static bool has(int64_t key)
{
    void *value = cache_find(cache, key);
    cached_release(value);
    return value != NULL;
}

static void put(int64_t key)
{
    void *value = cached_new(VALUE_SIZE);
    cache_put(cache, key, value);
    cached_release(value);
}

TEST(lookups_share_one_fill)
{
    struct request requests[3];
    ask(&requests[0]);
    ask(&requests[1]);
    void *value = end_fill(0, cached_new(VALUE_SIZE), NULL);
    ask(&requests[2]);
    lio_loop_turn(loop, 0);
    assert_int_equal(fill_count, 1);
    for (int i = 0; i < 3; i++)
        assert_true(requests[i].done && requests[i].value == value);
}

TEST(an_invalidated_fill_takes_no_more_waiters_and_is_not_kept)
{
    struct request before;
    struct request after;
    ask(&before);
    cache_invalidate(cache, KEY);
    ask(&after);
    assert_int_equal(fill_count, 2);
    end_fill(0, cached_new(VALUE_SIZE), NULL);
    assert_true(before.done && !after.done && !has(KEY));
    void *fresh = end_fill(1, cached_new(VALUE_SIZE), NULL);
    assert_true(after.value == fresh && has(KEY));
}

TEST(absence_is_not_cached_nor_told_to_a_latecomer)
{
    struct request first;
    struct request late;
    ask(&first);
    ask(&late);
    end_fill(0, NULL, NULL);
    assert_false(late.done);
    assert_int_equal(fill_count, 2);
    end_fill(1, NULL, NULL);
    assert_true(first.done && late.done && late.value == NULL && !has(KEY));
}

TEST(a_failure_reaches_every_waiter)
{
    struct request requests[2];
    ask(&requests[0]);
    ask(&requests[1]);
    end_fill(0, NULL, ERROR(STATUS_OVERLOADED, "busy"));
    assert_int_equal(requests[0].status, STATUS_OVERLOADED);
    assert_int_equal(requests[1].status, STATUS_OVERLOADED);
}

TEST(a_deep_scroll_displaces_nothing_in_use)
{
    for (int64_t key = 1; key <= 800; key++) {
        put(key);
        assert_true(has(key));
    }
    for (int64_t key = 1001; key < 20000; key++) {
        put(key);
        assert_true(cache_bytes(cache) <= CACHE_SIZE);
    }
    for (int64_t key = 1; key <= 800; key++)
        assert_true(has(key));
}

TEST(a_cache_uses_the_room_that_it_is_lent_and_gives_it_back)
{
    cache_resize(cache, 2 * (size_t)CACHE_SIZE);
    for (int64_t key = 1; key < 20000; key++)
        put(key);
    assert_in_range(cache_bytes(cache), CACHE_SIZE * 3 / 2, 2 * CACHE_SIZE);
    cache_resize(cache, CACHE_SIZE);
    assert_in_range(cache_bytes(cache), CACHE_SIZE / 2, CACHE_SIZE);
}

TEST(a_new_working_set_takes_over_from_an_old_one)
{
    int misses = 0;
    for (int64_t first = 1; first < 3000; first += 1000) {
        for (int pass = 0; pass < 6; pass++) {
            misses = 0;
            for (int64_t key = first; key < first + 800; key++) {
                if (!has(key)) {
                    put(key);
                    misses++;
                }
            }
        }
        assert_int_equal(misses, 0);
    }
}

static bool is_kept_if_put_after(uint64_t since, int64_t key)
{
    void *value = cached_new(VALUE_SIZE);
    cache_put_unless_invalidated(cache, key, value, since);
    void *found = cache_find(cache, key);
    bool kept = found == value;
    cached_release(found);
    cached_release(value);
    return kept;
}

static void a_value_that_was_overtaken_is_not_put(void **state)
{
    (void)state;
    uint64_t since = cache_invalidations(cache);
    cache_invalidate(cache, KEY);
    assert_false(is_kept_if_put_after(since, KEY));
    assert_true(is_kept_if_put_after(since, KEY + 1));

    since = cache_invalidations(cache);
    assert_true(is_kept_if_put_after(since, KEY));
    assert_false(is_kept_if_put_after(since, KEY)); /* what is there may be newer */
    cache_invalidate_all(cache);
    assert_false(is_kept_if_put_after(since, KEY + 2));
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(lookups_share_one_fill),
        CASE(an_invalidated_fill_takes_no_more_waiters_and_is_not_kept),
        CASE(absence_is_not_cached_nor_told_to_a_latecomer),
        CASE(a_value_that_was_overtaken_is_not_put),
        CASE(a_failure_reaches_every_waiter),
        CASE(a_deep_scroll_displaces_nothing_in_use),
        CASE(a_cache_uses_the_room_that_it_is_lent_and_gives_it_back),
        CASE(a_new_working_set_takes_over_from_an_old_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

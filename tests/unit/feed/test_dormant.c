#include "unit.h"

#include "base/buf.h"
#include "feed/dormant.h"

enum {
    USERS = 12,
    READS_MAX = 3,
};

/* They share a bucket, so some do not fit. */
static int64_t number_of(int64_t user)
{
    return user * -(INT64_C(1) << 40);
}

struct redis {
    bool has_timeline[USERS];
    struct buf log;
    int64_t builds;
};

static void open_timeline(struct redis *redis, int64_t user)
{
    redis->has_timeline[user] = true;
    buf_add_be64(&redis->log, number_of(user));
    buf_add_be64(&redis->log, ++redis->builds);
}

static void answer_read(struct dormant_users *dormant, const struct redis *redis,
                        const struct opening_mark *from)
{
    size_t offset = (size_t)from->offset;
    bool has_bytes = offset < redis->log.size;
    dormant_apply_log(dormant, from, has_bytes ? redis->log.data + offset : NULL,
                      has_bytes ? redis->log.size - offset : 0);
}

static bool is_dormant(const struct dormant_users *dormant, int64_t number)
{
    struct numbers users = {&number, 1, 1};
    dormant_drop_from(dormant, &users);
    return users.count == 0;
}

TEST(once_the_log_is_read_no_dormant_user_has_a_timeline)
{
    struct redis redis = {0};
    struct dormant_users dormant = {0};
    struct opening_mark reads[READS_MAX]; /* on their way, oldest first */
    size_t read_count = 0;
    int spared = 0;
    for (int step = 0; step < 100000; step++) {
        int64_t user = below(USERS);
        int64_t what = below(100);
        if (what < 15) {
            open_timeline(&redis, user);
        } else if (what < 35) {
            redis.has_timeline[user] = false;
        } else if (what < 36 && below(2) == 0) { /* an eviction */
            redis.log.size = 0;
        } else if (what < 36) { /* a failover, which also ends the cache generation */
            redis.log.size =
                (size_t)below((int64_t)redis.log.size / OPENING_SIZE + 1) * OPENING_SIZE;
            memset(redis.has_timeline, 0, sizeof redis.has_timeline);
        } else if (what < 60 && !redis.has_timeline[user]) {
            dormant_add(&dormant, number_of(user));
        } else if (what < 80 && read_count < READS_MAX) {
            reads[read_count++] = dormant.mark;
        } else if (what >= 80 && read_count > 0) {
            if (below(50) == 0)
                dormant_apply_log(&dormant, reads, NULL, 0);
            else
                answer_read(&dormant, &redis, reads);
            memmove(reads, reads + 1, --read_count * sizeof *reads);
            for (user = 0; user < USERS; user++) {
                assert_false(is_dormant(&dormant, number_of(user)) && redis.has_timeline[user]);
                spared += is_dormant(&dormant, number_of(user));
            }
        }
    }
    assert_true(spared > 10000);
    dormant_fini(&dormant);
    buf_fini(&redis.log);
}

TEST(the_others_keep_their_order)
{
    struct redis redis = {0};
    struct dormant_users dormant = {0};
    open_timeline(&redis, 1);
    answer_read(&dormant, &redis, &(struct opening_mark){0});
    struct numbers users = {0};
    for (int64_t user = 0; user < 300; user++) {
        numbers_add(&users, user);
        if (user % 3 != 0)
            dormant_add(&dormant, user);
    }
    dormant_drop_from(&dormant, &users);
    assert_int_equal(users.count, 100);
    for (size_t i = 0; i < users.count; i++)
        assert_int_equal(users.items[i], 3 * i);
    numbers_fini(&users);
    dormant_fini(&dormant);
    buf_fini(&redis.log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(once_the_log_is_read_no_dormant_user_has_a_timeline),
        cmocka_unit_test(the_others_keep_their_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

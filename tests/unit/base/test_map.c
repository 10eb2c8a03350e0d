#include "unit.h"

#include "base/map.h"

enum {
    KEYS = 300
};

TEST(behaves_like_an_array)
{
    static int values[KEYS];
    void *model[KEYS] = {0};
    size_t count = 0;
    struct map map = {0};
    for (int step = 0; step < 100000; step++) {
        int64_t index = below(KEYS);
        int64_t key = (index - KEYS / 2) * 1024;
        assert_ptr_equal(map_get(&map, key), model[index]);
        count -= model[index] != NULL;
        if (below(2) == 0) {
            assert_ptr_equal(map_remove(&map, key), model[index]);
            model[index] = NULL;
        } else {
            model[index] = &values[below(KEYS)];
            map_set(&map, key, model[index]);
            count++;
        }
        assert_int_equal(map.count, count);
    }
    map_fini(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(behaves_like_an_array)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>

#include "base/mem.h"
#include "feedctl/import/sorter.h"

enum {
    RECORDS = 5000
};

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Few letters and many lengths give repeats, prefixes and records that straddle blocks. */
static char *random_text(unsigned *seed)
{
    size_t size = (size_t)rand_r(seed) % (rand_r(seed) % 2 ? SORTER_RECORD_MAX + 1 : 4);
    char *text = mem_new(size + 1);
    for (size_t i = 0; i < size; i++)
        text[i] = "a\xff"[rand_r(seed) % 2];
    return text;
}

static void expect_records(struct sorter *sorter, char **sorted, size_t count)
{
    struct error error;
    assert_true(sorter_rewind(sorter, &error));
    for (size_t i = 0; i < count; i++) {
        const struct record *record = sorter_current(sorter);
        assert_non_null(record);
        assert_int_equal(record->size, strlen(sorted[i]));
        assert_memory_equal(record->data, sorted[i], record->size);
        assert_true(sorter_advance(sorter, &error));
    }
    assert_null(sorter_current(sorter));
}

static void check_against_qsort(size_t count, size_t memory)
{
    unsigned seed = 1;
    char **texts = mem_new_array(count, sizeof *texts);
    struct sorter *sorter = sorter_new(memory);
    for (size_t i = 0; i < count; i++) {
        texts[i] = random_text(&seed);
        assert_true(sorter_add(sorter, texts[i], strlen(texts[i]), &(struct error){0}));
    }
    qsort(texts, count, sizeof *texts, compare_strings);
    expect_records(sorter, texts, count);
    expect_records(sorter, texts, count);
    sorter_free(sorter);
    for (size_t i = 0; i < count; i++)
        free(texts[i]);
    free(texts);
}

static void sorts_in_any_amount_of_memory(void **state)
{
    (void)state;
    check_against_qsort(0, 1000);
    check_against_qsort(100, 1);
    check_against_qsort(RECORDS, 1000);
    check_against_qsort(RECORDS, 50000);
    check_against_qsort(RECORDS, 1 << 24);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorts_in_any_amount_of_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "unit.h"

#include "base/steps.h"

/* Each step adds its letter to `trace`, and the exit a full stop. */
struct operation {
    struct steps steps;
    char trace[16];
    struct error result;
    struct error tolerated;
    int rounds;
};

static const struct error first_failure = {STATUS_UNAVAILABLE, "first"};
static const struct error second_failure = {STATUS_OVERLOADED, "second"};

static struct operation *note(void *context, char letter)
{
    struct operation *op = context;
    op->trace[strlen(op->trace)] = letter;
    return op;
}

static void end(void *context, const struct error *error)
{
    error_keep_first(&note(context, '.')->result, error);
}

static void plain(void *context)
{
    note(context, 'p');
}

static void wait_for_two(void *context)
{
    struct operation *op = note(context, 'w');
    steps_wait(&op->steps);
    steps_wait(&op->steps);
}

static void call_back_at_once(void *context)
{
    struct operation *op = context;
    steps_resume(steps_wait(&op->steps), NULL);
    note(op, 'c');
}

static void tolerate(void *context)
{
    struct operation *op = note(context, 't');
    steps_tolerate(&op->steps, &op->tolerated);
    steps_wait(&op->steps);
}

static void finish_after_a_call(void *context)
{
    struct operation *op = note(context, 'f');
    steps_wait(&op->steps);
    steps_finish(&op->steps);
}

static void repeat(void *context)
{
    struct operation *op = context;
    if (++op->rounds < 1000000)
        steps_jump(&op->steps, repeat);
}

TEST(a_call_that_ends_at_once_does_not_overtake_its_step)
{
    struct operation op = {0};
    steps_run(&op.steps, (step_fn *const[]){call_back_at_once, plain, NULL}, end, &op);
    assert_string_equal(op.trace, "cp.");
}

TEST(a_failure_waits_for_the_other_calls_and_skips_to_the_exit)
{
    struct operation op = {0};
    steps_run(&op.steps, (step_fn *const[]){wait_for_two, plain, NULL}, end, &op);
    steps_resume(&op.steps, &first_failure);
    assert_string_equal(op.trace, "w");
    steps_resume(&op.steps, &second_failure);
    assert_string_equal(op.trace, "w.");
    assert_string_equal(op.result.detail, "first");
}

TEST(only_the_step_that_asks_tolerates_a_failure)
{
    struct operation op = {0};
    steps_run(&op.steps, (step_fn *const[]){tolerate, wait_for_two, plain, NULL}, end, &op);
    steps_resume(&op.steps, &first_failure);
    steps_resume(&op.steps, NULL);
    steps_resume(&op.steps, &second_failure);
    assert_string_equal(op.trace, "tw.");
    assert_string_equal(op.tolerated.detail, "first");
    assert_string_equal(op.result.detail, "second");
}

TEST(a_step_that_finishes_still_waits_for_its_calls)
{
    struct operation op = {0};
    steps_run(&op.steps, (step_fn *const[]){finish_after_a_call, plain, NULL}, end, &op);
    assert_string_equal(op.trace, "f");
    steps_wake(&op.steps);
    assert_string_equal(op.trace, "f.");
    assert_int_equal(op.result.status, STATUS_OK);
}

TEST(a_loop_uses_no_stack)
{
    struct operation op = {0};
    steps_run(&op.steps, (step_fn *const[]){plain, repeat, NULL}, end, &op);
    assert_int_equal(op.rounds, 1000000);
    assert_string_equal(op.trace, "p.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_that_ends_at_once_does_not_overtake_its_step),
        cmocka_unit_test(a_failure_waits_for_the_other_calls_and_skips_to_the_exit),
        cmocka_unit_test(only_the_step_that_asks_tolerates_a_failure),
        cmocka_unit_test(a_step_that_finishes_still_waits_for_its_calls),
        cmocka_unit_test(a_loop_uses_no_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

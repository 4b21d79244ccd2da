/* Options resolve into the typed fields that bear their names. */
#include "check.h"
#include "options/table.h"

static void defaults_are_those_of_the_table(void **state) {
    (void)state;
    const tgr_settings *settings = tgr_settings_of(NULL);
    assert_true(settings->step.automatic && !settings->step.is_number);
    assert_true(!settings->optimum.automatic && !settings->optimum.is_number);
    assert_true(settings->timeout == 600 && !settings->resume && !settings->out);
    assert_string_equal(settings->method, "gt");
    assert_false(TGR_GIVEN(NULL, method));
}

static void values_survive_a_copy_and_can_be_unset(void **state) {
    (void)state;
    tgr_options *first = options_from("step=0.25 batch=full iterations=1e6 ignore=a ignore=b "
                                      "method=gt no-intercept seed=9000000000000000");
    tgr_options *options = NULL;
    assert_ok(tgr_options_copy(first, &options, &error));
    tgr_options_free(first);
    const tgr_settings *settings = tgr_settings_of(options);
    assert_true(tgr_real_or(settings->step, 1) == 0.25 && !settings->step.automatic);
    assert_true(!settings->batch.is_number && !settings->batch.automatic);
    assert_int_equal(settings->iterations.value, 1000000);
    assert_int_equal(settings->seed, 9000000000000000);
    assert_string_equal(settings->ignore, "a,b");
    assert_string_equal(TGR_TEXT_OF(options, iterations), "1e6");
    assert_true(settings->no_intercept && TGR_GIVEN(options, method));
    assert_ok(tgr_options_set(options, "step", NULL, &error));
    assert_true(settings->step.automatic && !TGR_GIVEN(options, step));
    tgr_options_free(options);
}

static void words_give_the_enumerators_of_their_names(void **state) {
    (void)state;
#define CHECK(field, word, expected)                                                               \
    do {                                                                                           \
        tgr_options *options = options_from(#field "=" word);                                      \
        assert_int_equal(tgr_settings_of(options)->field, expected);                               \
        tgr_options_free(options);                                                                 \
    } while (0)
    CHECK(missing, "drop", TGR_MISSING_DROP);
    CHECK(missing, "refuse", TGR_MISSING_REFUSE);
    CHECK(header, "yes", TGR_HEADER_YES);
    CHECK(header, "no", TGR_HEADER_NO);
    CHECK(decimal, "point", TGR_DECIMAL_POINT);
    CHECK(decimal, "comma", TGR_DECIMAL_COMMA);
    CHECK(task, "classification", TGR_TASK_CLASSIFICATION);
    CHECK(task, "regression", TGR_TASK_REGRESSION);
    CHECK(weighting, "nodes", TGR_WEIGHTING_NODES);
    CHECK(precondition, "none", TGR_PRECONDITION_NONE);
    CHECK(precondition, "diagonal", TGR_PRECONDITION_DIAGONAL);
    CHECK(precondition, "full", TGR_PRECONDITION_FULL);
    CHECK(precision, "f32", TGR_F32);
}

static void each_option_has_a_field_of_its_own_that_can_hold_it(void **state) {
    (void)state;
    for (const tgr_option *o = tgr_option_table; o < tgr_option_table + tgr_option_count; o++) {
        assert_string_equal(tgr_field_name(o->offset), o->info.name);
        bool plain = o->type == TGR_FIELD_DOUBLE || o->type == TGR_FIELD_INT64;
        bool tagged = o->type == TGR_FIELD_REAL_SETTING || o->type == TGR_FIELD_INTEGER_SETTING;
        assert_int_equal(o->kind == TGR_NUMBER, plain || tagged);
        assert_false(plain && o->words);
        assert_true(o->type == TGR_FIELD_TEXT || o->kind == TGR_NUMBER || o->kind == TGR_WORD);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_are_those_of_the_table),
        cmocka_unit_test(values_survive_a_copy_and_can_be_unset),
        cmocka_unit_test(words_give_the_enumerators_of_their_names),
        cmocka_unit_test(each_option_has_a_field_of_its_own_that_can_hold_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The method language and its planner. What plans compute is tested in cli/test_conformance.py. */
#include "check.h"
#include "plan_rules.h"

#include "base/memory.h"
#include "method/method.h"
#include "trackgrad/method.h"

static const tgr_setting ring = {.nodes = 16,
                                 .gap = 0.05,
                                 .lambda_n = -1.0 / 3,
                                 .p = 0.0975,
                                 .c = 8.0 / 9,
                                 .symmetric = true,
                                 .doubly_stochastic = true,
                                 .epoch = 5,
                                 .kept = 0.5};

static const tgr_step_facts facts = {.L = 2, .L_max = 4, .mu = 0.5, .tuned = 0.05};

/* The plan of the last call. */
static tgr_plan *plan;

static tgr_status compile(const char *spec, tgr_setting setting) {
    tgr_plan_free(plan);
    plan = NULL;
    tgr_method *method = NULL;
    tgr_status status = tgr_method_load(spec, &method, &error);
    if (status == TGR_OK)
        status = tgr_method_plan(method, &setting, &plan, &error);
    tgr_method_free(method); /* a plan outlives its method */
    if (status == TGR_OK)
        check_plan(plan);
    return status;
}

static double step_of(const char *spec, tgr_setting setting) {
    tgr_method *method = NULL;
    assert_ok(tgr_method_load(spec, &method, &error));
    double step = tgr_method_step(method, &setting, &facts);
    tgr_method_free(method);
    return step;
}

static int count_ops(const tgr_program *program, tgr_op_kind kind) {
    int count = 0;
    for (int n = 0; n < program->phase_count; n++)
        for (int k = 0; k < program->phases[n].op_count; k++)
            count += program->phases[n].ops[k].kind == kind;
    return count;
}

static void steady_iterations_are_one_pass_over_few_slots(void **state) {
    (void)state;
    const struct {
        const char *name;
        int sent, stored;
    } cases[] = {{"gt", 2, 2},   {"dsgd", 1, 1},  {"dgd", 1, 1},       {"d2", 1, 2},
                 {"nids", 1, 2}, {"extra", 1, 2}, {"push-pull", 2, 2}, {"central", 1, 1}};
    for (size_t k = 0; k < TGR_LENGTH(cases); k++) {
        assert_ok(compile(cases[k].name, ring));
        assert_int_equal(plan->steady.phase_count, 1);
        assert_int_equal(plan->steady.phases[0].send_count, cases[k].sent);
        assert_int_equal(plan->steady.phases[0].born_count, cases[k].stored);
        assert_int_equal(plan->steady.phases[0].dying_count, cases[k].stored);
    }
    assert_ok(compile("gt", ring));
    assert_int_equal(plan->steady.phases[0].op_count, 5);
    assert_int_equal(plan->page_count, 2);
    tgr_setting pointwise = ring;
    pointwise.pointwise_gradient = true;
    assert_ok(compile("gt", pointwise));
    assert_int_equal(plan->page_count, 0);
}

static void every_method_plans_soundly_or_names_one_that_does(void **state) {
    (void)state;
    for (size_t n = 0; tgr_method_name_at(n); n++)
        for (unsigned bits = 0; bits < 64; bits++) {
            tgr_setting setting = ring;
            setting.changing = (bits & 3) >= 1;
            setting.faulty = (bits & 3) >= 2;
            setting.absences = (bits & 3) == 3;
            setting.doubly_stochastic = !(bits & 4);
            setting.symmetric = !(bits & 12);
            setting.pointwise_gradient = bits & 16;
            setting.l1 = bits & 32 && setting.doubly_stochastic ? 0.1 : 0;
            if (compile(tgr_method_name_at(n), setting) == TGR_OK) {
                assert_true(step_of(tgr_method_name_at(n), setting) > 0);
                continue;
            }
            char able[32] = "";
            const char *advice = strstr(error.message, "Use --method ");
            assert_non_null(advice);
            assert_int_equal(sscanf(advice, "Use --method %31s", able), 1);
            assert_ok(compile(able, setting));
        }
}

static void unmet_needs_are_refused(void **state) {
    (void)state;
    tgr_setting setting = ring;
    setting.lambda_n = -0.5;
    assert_refused(compile("d2", setting), "--weights lazy");
    assert_ok(compile("nids", setting));
    setting.changing = setting.faulty = true;
    assert_refused(compile("nids", setting), "--drop");
    assert_ok(compile("iterate\n x = W(x - step*grad(x))", setting));
    assert_refused(compile("iterate\n x = x + D(Q(x))", setting), "--drop");
    assert_ok(compile("needs nothing\niterate\n x = x + D(Q(x))", setting));
    setting.symmetric = setting.doubly_stochastic = false;
    assert_refused(compile("needs nothing\niterate\n x = W(x)", setting), "push-diging");
    setting.l1 = 1;
    assert_refused(compile("prox-gt", setting), "no built-in method");
}

static void the_state_is_what_later_iterations_read(void **state) {
    (void)state;
    assert_ok(compile("start\n a = x; b = x; unread = x; k = 2\n"
                      "iterate\n unread = W(unread); h = grad(x); x = x - k*a; a = b; b = h\n",
                      ring));
    assert_int_equal(plan->state_count, 3);
    assert_string_equal(plan->state_names[1], "a");
    assert_string_equal(plan->state_names[2], "b");
    assert_int_equal(plan->exchanges, 0);

    tgr_setting setting = ring;
    setting.changing = setting.faulty = setting.absences = true;
    assert_ok(compile("gt", setting));
    assert_int_equal(count_ops(&plan->steady, TGR_OP_KEEP), plan->state_count);
}

static void wires_follow_what_is_sent(void **state) {
    (void)state;
    const struct {
        const char *spec;
        int dense, compressed, scalar;
    } cases[] = {{"push-diging", 2, 0, 1},
                 {"compressed-gt", 0, 2, 0},
                 {"start\n a = 1; b = 1\niterate\n x = x + W(a); a = b; b = x", 1, 0, 0},
                 {"start\n a = 1\niterate\n x = x + W(a)\n every 5\n  a = x", 1, 0, 0},
                 {"iterate\n x = W(2*Q(x))", 1, 0, 0}};
    for (size_t n = 0; n < TGR_LENGTH(cases); n++) {
        assert_ok(compile(cases[n].spec, ring));
        int sent[TGR_WIRE_SCALAR + 1] = {0};
        assert_int_equal(plan->exchanges, 1);
        for (int k = 0; k < plan->steady.phases[0].send_count; k++)
            sent[plan->steady.phases[0].sends[k].wire]++;
        assert_int_equal(sent[TGR_WIRE_DENSE], cases[n].dense);
        assert_int_equal(sent[TGR_WIRE_COMPRESSED], cases[n].compressed);
        assert_int_equal(sent[TGR_WIRE_SCALAR], cases[n].scalar);
    }
}

static void each_pass_of_a_loop_has_its_own_sample(void **state) {
    (void)state;
    assert_ok(compile("iterate\n repeat 3\n  x = grad(x) + grad(2*x) + grad(x)", ring));
    assert_int_equal(plan->gradients, 6);
    int uses[8] = {0};
    for (int k = 0; k < plan->enter.phases[0].op_count; k++)
        if (plan->enter.phases[0].ops[k].kind == TGR_OP_GRADIENT)
            uses[plan->enter.phases[0].ops[k].sample]++;
    assert_memory_equal(uses, ((int[]){0, 2, 2, 2, 0}), 5 * sizeof(int));
}

static void coefficients_ahead_take_the_next_step(void **state) {
    (void)state;
    assert_ok(compile("iterate\n x = t*step*W(step/t*x)", ring));
    double values[2];
    assert_int_equal(plan->steady.coefficient_count, 2);
    assert_true(plan->uses_iteration);
    tgr_program_coefficients(&plan->steady, &(tgr_instant){.iteration = 3, .step = {2, 20}},
                             values);
    assert_near(values[0], 6, 0);
    assert_near(values[1], 5, 0);
}

static void numbers_follow_the_usual_precedence(void **state) {
    (void)state;
    const struct {
        const char *formula;
        double value;
    } cases[] = {{"1 + 2*3 - 4/8", 6.5},
                 {"8/4/2", 1},
                 {"10 - 2^2^3/64", 6},
                 {"5 + -2**2", 1},
                 {"2^-1", 0.5},
                 {"min(3, max(1, 2), 4) + .5e1", 7},
                 {"ceil(1.5) + floor(1.5) + abs(-1) + sqrt(4) + log(exp(0))", 6},
                 {"(1 < 2) + (2 <= 2) + (1 > 2) + (2 >= 3) + (1 == 1) + (1 != 1)", 3},
                 {"1 or 0 and 0", 1},
                 {"not 1 > 2 and fixed", 1},
                 {"nodes*epoch*kept + L + L_max + mu", 46.5}};
    for (size_t k = 0; k < TGR_LENGTH(cases); k++) {
        char text[256];
        snprintf(text, sizeof text, "auto_step = %s\niterate\n x = W(x)", cases[k].formula);
        assert_near(step_of(text, ring), cases[k].value, 1e-15);
    }
    assert_near(step_of("iterate\n x = W(x)", ring), facts.tuned / 2, 0);
}

static void parameters_are_set_and_checked(void **state) {
    (void)state;
    tgr_setting setting = ring;
    setting.parameters = "local_steps=2, outer_step = 0.5,local_steps=7";
    assert_ok(compile("k-gt", setting));
    assert_int_equal(plan->gradients, 7);
    tgr_method *method = NULL;
    assert_ok(tgr_method_load("k-gt", &method, &error));
    json_t *values = tgr_method_parameters(method, &setting);
    assert_near(json_number_value(json_object_get(values, "outer_step")), 0.5, 0);
    json_decref(values);
    tgr_method_free(method);

    assert_refused(compile("gt", setting), "no parameter 'local_steps'; this method has none");
    setting.parameters = "steps=2";
    assert_refused(compile("k-gt", setting), "has local_steps, outer_step");
    setting.parameters = "beta";
    assert_refused(compile("momentum-gt", setting), "needs a number");
    setting.parameters = "beta=1";
    assert_refused(compile("momentum-gt", setting), "requires beta >= 0 and beta < 1");
}

static void files_are_read_as_people_save_them(void **state) {
    (void)state;
    const char *texts[] = {
        "\xEF\xBB\xBF# Größe\r\nstart\r\n  y = x\r\n\r\niterate\r\n  x = W(x - y) # so\r\n  y = x",
        "\n  start:\n    y = x\n # aside\n  iterate:\n    x -= y; x = W(x); y = x;\n  ",
        "iterate\n\tx = W(x -\n  y)\n        y = x\nstart\n\ty = x\n",
        "start\r c = x\riterate\r W = W(x - c)\r x = W; c = x\r",
    };
    for (size_t k = 0; k < TGR_LENGTH(texts); k++) {
        assert_ok(compile(scratch_file("mine.method", texts[k]), ring));
        assert_int_equal(plan->state_count, 2);
        assert_int_equal(plan->exchanges, 1);
    }
    assert_refused(compile(scratch_file("wide.method", "\xFF\xFEi"), ring), "UTF-8");
    assert_refused(compile(scratch_file("bad.method", "iterate\n x = y\n"), ring),
                   "bad.method, line 2: unknown name 'y'");
    assert_refused(compile(scratch_path("."), ring), "cannot read it");
    assert_refused(compile("sgd", ring), "The methods are gt, ");
}

static void errors_name_the_line_and_the_cause(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"\n", "needs an 'iterate' block"},
        {"iterate\nx = W(x)", "line 1: indented statements must follow"},
        {"iterate\n  x = W(x)\n y = x", "line 3: this line's indentation"},
        {"iterate\n x = W(x\n", "line 2: a '(' is never closed"},
        {"iterate\n x = W(x\n y = x", "the '(' on line 2 is still open"},
        {"iterate\n x = x)", "line 2: this ')' closes nothing"},
        {"iterate\n x = x +", "line 2: expected a number, a name or '(', but the line ends"},
        {"iterate\n x = 2 x", "line 2: expected an operator"},
        {"iterate\n x = x − x", "line 2: '−' is not part of the language"},
        {"iterate\n x = step(x)", "line 2: unknown function 'step'"},
        {"iterate\n x = prox(x)", "line 2: prox takes two arguments, not 1"},
        {"iterate\n x = prox(x, x)", "line 2: the second argument"},
        {"iterate\n x = x - c\n c = x", "line 2: 'c' is read before it has a value"},
        {"iterate\n every 2\n  y = x\n x = y", "line 4: 'y' is read before"},
        {"iterate\n x = randn(x)", "line 2: randn takes no arguments"},
        {"iterate\n x = dot(x)", "line 2: dot takes two arguments, not 1"},
        {"iterate\n chance 1.5\n  x = W(x)", "line 2: 'chance' needs a probability"},
        {"iterate\n chance 1/degree\n  x = W(x)", "line 2: 'chance' needs a number that is the"},
        {"iterate\n chance norm(x)\n  x = W(x)", "line 2: 'chance' needs a number that is the"},
        {"iterate\n repeat 4\n  chance 0.5\n   x = W(x)",
         "line 3: a method can have at most 3 chances"},
        {"start\n chance 0.5\n  x = W(x)", "line 2: 'chance' belongs under 'iterate'"},
        {"iterate\n repeat degree\n  x = W(x)", "line 2: this must be a number that is known"},
        {"iterate\n if node == 0\n  x = W(x)", "line 3: all nodes take part in W"},
        {"iterate\n if node == 0\n  y = x\n x = y", "line 4: 'y' is read before"},
        {"if node == 0\n iterate\n  x = x", "line 2: all nodes share this line"},
        {"auto_step = 1/degree\niterate\n x = x", "cannot depend on step, t, node or degree"},
        {"server y\niterate\n x = x", "line 1: 'y' is not set under 'iterate'"},
        {"iterate\n x = x/0", "line 2: a number here is infinite"},
        {"iterate\n x = 1e999", "line 2: this number is too large"},
        {"iterate\n x = x/tuned", "line 2: only 'auto_step' can depend"},
        {"iterate\n step = 1", "line 2: 'step' comes from --step"},
        {"iterate\n if t > 1\n  x = W(x)", "line 2: this must be a number that is known"},
        {"iterate\n if 0 < p < 1\n  x = W(x)", "line 2: join two comparisons"},
        {"iterate\n repeat 1.5\n  x = W(x)", "line 2: 'repeat' needs a whole number"},
        {"iterate\n every 0\n  x = W(x)", "line 2: 'every' needs a whole number"},
        {"iterate\n every 2\n  every 3\n   every 4\n    every 5\n     x = W(x)",
         "line 5: a method can have at most 3 different periods"},
        {"start\n every 2\n  x = W(x)", "line 2: 'every' belongs under 'iterate'"},
        {"iterate\n x = x\n else\n  x = x", "line 3: this 'else'"},
        {"iterate\n x = x\niterate\n x = x", "line 3: there is already one of these, on line 1"},
        {"iterat\n x = x", "line 1: 'iterat' is no keyword"},
        {"x = 1\n", "line 1: 'x' must be set"},
        {"param a = 1\niterate\n a = x", "line 3: 'a' is already a parameter"},
        {"iterate\n a = x; x = a\nparam a = 1", "line 3: 'a' is already a variable"},
        {"a = grad(1)\niterate\n x = x", "line 1: grad works on vectors"},
        {"needs luck\n", "line 1: expected doubly_stochastic"},
        {"needs lambda_n > p\n", "line 1: the bound on lambda_n"},
        {"auto_step = -tuned\niterate\n x = x", "must be positive"},
        {"auto_step = step\niterate\n x = x", "cannot depend on step"},
    };
    for (size_t k = 0; k < TGR_LENGTH(cases); k++)
        assert_refused(compile(cases[k][0], ring), cases[k][1]);
}

static tgr_status compile_repeated(const char *head, const char *piece, int count) {
    static char text[1 << 17];
    char *end = stpcpy(text, head);
    for (int k = 0; k < count; k++)
        end += sprintf(end, piece, k);
    return compile(text, ring);
}

static void limits_are_stated(void **state) {
    (void)state;
    assert_refused(compile_repeated("iterate\n x = x", "\n#", 40000), "at most 65536 bytes");
    assert_refused(compile_repeated("iterate\n x = ", "(", 9000), "200 operations deep");
    assert_refused(compile_repeated("iterate\n x = x", "+x", 9000), "200 operations deep");
    assert_refused(compile_repeated("iterate\n x = x", "\n v%d = x", 300), "256 names");
    assert_refused(compile_repeated("if 0\n a = 1", "\nelse if 0\n a = 1", 300), "200 deep");
    assert_refused(compile("iterate\n repeat 9999\n  repeat 9999\n   x = W(x)", ring), "32768");
    assert_refused(compile("iterate\n repeat 9999\n  repeat 9999\n   x = x", ring), "1000000");
    assert_refused(compile("iterate\n a = t\n repeat 99\n  a = a*a\n x = a*x", ring), "2000");
    tgr_setting setting = ring;
    setting.gap = 1e-10;
    assert_ok(compile("accelerated-gt", setting));
}

static void methods_describe_themselves(void **state) {
    (void)state;
    char *text = NULL;
    assert_ok(tgr_method_list(&text, &error));
    json_t *all = json_loads(text, 0, NULL), *each = NULL;
    tgr_text_free(text);
    size_t index = 0;
    json_array_foreach(json_object_get(all, "methods"), index, each) {
        assert_string_equal(json_string_value(json_object_get(each, "name")),
                            tgr_method_name_at(index));
        assert_true(json_string_length(json_object_get(each, "summary")) > 0);
    }
    assert_int_equal(index, 34);
    json_decref(all);

    assert_ok(tgr_method_describe(scratch_file("my.own.method",
                                               "summary One \"#1\"\r\nsummary two.\n"
                                               "needs fixed, lambda_n > -1/4\n"
                                               "param k = 1 + 1  # rounds\n"
                                               "iterate\n repeat k\n  x = W(x - grad(x))\n"),
                                  &text, &error));
    json_t *own = json_loads(text, 0, NULL);
    json_t *expected = json_pack(
        "{ss ss ss ss s[sss] sb sb sb sb s[{ss ss ss}] s{si si si si si si}}", "name", "my.own",
        "summary", "One \"#1\" two.", "citation", "", "advice", "", "needs", "doubly_stochastic",
        "fixed", "lambda_n > -0.25", "exact", 0, "variance_reduced", 0, "proximal", 0, "compresses",
        0, "parameters", "name", "k", "default", "1 + 1", "help", "rounds", "cost", "gradients", 2,
        "exchanges", 2, "vectors", 2, "compressed_vectors", 0, "numbers", 0, "state", 1);
    json_object_del(own, "equations");
    if (!json_equal(own, expected))
        fail_msg("%s", text);
    tgr_text_free(text);
    json_decref(own);
    json_decref(expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steady_iterations_are_one_pass_over_few_slots),
        cmocka_unit_test(every_method_plans_soundly_or_names_one_that_does),
        cmocka_unit_test(unmet_needs_are_refused),
        cmocka_unit_test(the_state_is_what_later_iterations_read),
        cmocka_unit_test(wires_follow_what_is_sent),
        cmocka_unit_test(each_pass_of_a_loop_has_its_own_sample),
        cmocka_unit_test(coefficients_ahead_take_the_next_step),
        cmocka_unit_test(numbers_follow_the_usual_precedence),
        cmocka_unit_test(parameters_are_set_and_checked),
        cmocka_unit_test(files_are_read_as_people_save_them),
        cmocka_unit_test(errors_name_the_line_and_the_cause),
        cmocka_unit_test(limits_are_stated),
        cmocka_unit_test(methods_describe_themselves),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    tgr_plan_free(plan);
    return failures;
}

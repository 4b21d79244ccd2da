/* Reports, figures and CSV cells. Expat checks that every figure is well-formed XML. */
#include "check.h"

#include <expat.h>

#include "base/memory.h"
#include "base/random.h"
#include "report/csv_cell.h"
#include "report/markup.h"
#include "report/report.h"
#include "report/run_report.h"
#include "report/scale.h"

static const char hostile[] = "</text><script>alert('x')</script> & \"q\" \xff\x01\xed\xa0\x80 é";

/* Text that is written to `file` can be read from `text` after done(). */
typedef struct {
    FILE *file;
    char *text;
    size_t size;
} capture;

static FILE *begin(capture *into) {
    into->file = open_memstream(&into->text, &into->size);
    assert_non_null(into->file);
    return into->file;
}

static char *done(capture *from) {
    assert_int_equal(fclose(from->file), 0);
    return from->text;
}

static char *read_scratch(const char *name) {
    FILE *file = fopen(scratch_path(name), "rb");
    assert_non_null(file);
    char *text = NULL;
    size_t size = 0;
    assert_true(getdelim(&text, &size, '\0', file) > 0);
    fclose(file);
    return text;
}

static void assert_sound_svg(const char *svg) {
    XML_Parser parser = XML_ParserCreate(NULL);
    if (XML_Parse(parser, svg, (int)strlen(svg), 1) != XML_STATUS_OK)
        fail_msg("%s in:\n%s", XML_ErrorString(XML_GetErrorCode(parser)), svg);
    XML_ParserFree(parser);
    assert_null(strstr(svg, "nan"));
    assert_null(strstr(svg, "inf"));
    assert_null(strstr(svg, "<script"));
}

static char *svg_of(const tgr_plot *plot) {
    capture svg;
    tgr_write_plot(begin(&svg), "test", plot);
    assert_sound_svg(done(&svg));
    return svg.text;
}

static void assert_ticks(double least, double most, bool log, const char *expected) {
    tgr_scale scale;
    tgr_fit_scale(&scale, least, most, log, false);
    capture labels;
    begin(&labels);
    for (const tgr_tick *tick = scale.ticks; tick < scale.ticks + scale.tick_count; tick++)
        if (tick->major)
            fprintf(labels.file, "%s%s%s ", tick->text, *tick->power ? "^" : "", tick->power);
    fprintf(labels.file, "e%d", scale.power);
    assert_string_equal(done(&labels), expected);
    free(labels.text);
}

static void ticks_are_round(void **state) {
    (void)state;
    assert_ticks(0, 100, false, "0 20 40 60 80 100 e0");
    assert_ticks(-0.31, 0.2, false, "−0.3 −0.2 −0.1 0 0.1 0.2 e0");
    assert_ticks(0, 3e6, false, "0 0.5 1.0 1.5 2.0 2.5 3.0 e6");
    assert_ticks(1e-12, 1, true, "10^−12 10^−10 10^−8 10^−6 10^−4 10^−2 10^0 e0");
    assert_ticks(4, 128, true, "5 10 20 50 100 e0");
    assert_ticks(2, 3, true, "2.0 2.2 2.4 2.6 2.8 3.0 e0");
}

static void any_range_gets_distinct_ticks_inside_it(void **state) {
    (void)state;
    tgr_random random = tgr_random_stream(1, TGR_RANDOM_PROBE, 0, 0, 0);
    for (int trial = 0; trial < 20000; trial++) {
        bool log = trial % 2;
        double least = pow(10, 500 * tgr_random_uniform(&random) - 280);
        double most = least * pow(10, pow(10, 19 * tgr_random_uniform(&random) - 17.3));
        if (!log && trial % 3 == 0)
            least = -least;
        tgr_scale scale;
        tgr_fit_scale(&scale, least, most, log, false);
        scale.end = 1;
        assert_true(tgr_place(&scale, least) > 0 && tgr_place(&scale, most) < 1);
        const tgr_tick *before = NULL;
        size_t labels = 0;
        for (const tgr_tick *tick = scale.ticks; tick < scale.ticks + scale.tick_count; tick++) {
            assert_near(tgr_place(&scale, tick->value), 0.5, 0.5001);
            if (!tick->major)
                continue;
            assert_true(!before || strcmp(tick->text, before->text) != 0 ||
                        strcmp(tick->power, before->power) != 0);
            before = tick;
            labels++;
        }
        assert_in_range(labels, 2, 9);
    }
}

static void odd_values_give_sound_figures(void **state) {
    (void)state;
    const double odd[] = {NAN, INFINITY, -INFINITY, 0, -1, 1, 1e308, -1e308, 5e-324, 1e-200, 3};
    tgr_random random = tgr_random_stream(2, TGR_RANDOM_PROBE, 0, 0, 0);
    for (unsigned trial = 0; trial < 1500; trial++) {
        double values[17];
        for (size_t i = 0; i < TGR_LENGTH(values); i++)
            values[i] = odd[tgr_random_below(&random, TGR_LENGTH(odd))];
        tgr_series series = {.label = hostile,
                             .count = trial / 16 % 5,
                             .x = values,
                             .y = values + 1,
                             .low = values + 2,
                             .high = values + 3,
                             .stride = 4,
                             .mark = (tgr_mark)(trial / 4 % 4),
                             .failed = trial % 7 == 0};
        tgr_reference line = {hostile, values[16], trial % 3 == 0};
        tgr_plot plot = {.x = {.label = hostile, .log = trial & 1U},
                         .y = {.label = hostile, .log = trial & 2U},
                         .series = &series,
                         .series_count = 1,
                         .references = &line,
                         .reference_count = 1};
        free(svg_of(&plot));
    }
}

static void thinning_keeps_one_spike_in_a_million(void **state) {
    (void)state;
    enum { COUNT = 1000000 };
    double *points = tgr_zeros(COUNT, 2 * sizeof(double));
    for (size_t i = 0; i < COUNT; i++) {
        points[2 * i] = (double)i;
        points[2 * i + 1] = i == 654321 ? 100 : sin((double)i);
    }
    tgr_series series = {.count = COUNT, .x = points, .y = points + 1, .stride = 2};
    char *svg = svg_of(&(tgr_plot){.series = &series, .series_count = 1});
    assert_in_range(strlen(svg), 1000, 40000);
    /* The frame is 396 × 270 at (64, 10), and the data keep 3% from each side. */
    char spike[32];
    snprintf(spike, sizeof spike, "L%.1f %.1f", 64 + 396 * (0.03 + 0.654321) / 1.06,
             10 + 270 * 0.03 / 1.06);
    assert_non_null(strstr(svg, spike));
    free(svg);
    free(points);
}

static void a_failed_series_does_not_flatten_the_others(void **state) {
    (void)state;
    const double x[] = {0, 1, 2}, good[] = {1, 1e-2, 1e-4}, bad[] = {1, 1e100, 1e200};
    tgr_series series[] = {{.count = 3, .x = x, .y = good},
                           {.count = 3, .x = x, .y = bad, .failed = true}};
    char *svg = svg_of(&(tgr_plot){.y.log = true, .series = series, .series_count = 2});
    assert_non_null(strstr(svg, ">−3</tspan>"));
    assert_null(strstr(svg, ">100</tspan>"));
    assert_non_null(strstr(svg, "l8 8")); /* the cross */
    free(svg);
}

static void users_text_stays_text(void **state) {
    (void)state;
    tgr_report *report = tgr_report_new(hostile, hostile);
    tgr_report_heading(report, "%s", hostile);
    tgr_report_notice(report, "%s", hostile);
    tgr_report_table(report, (const char *[]){hostile, ">n"}, 2);
    tgr_report_cell(report, "%s", hostile);
    tgr_report_number(report, 0.123456, 3);
    tgr_drawing pair = {.node_count = 2,
                        .x = (double[]){0, 1},
                        .y = (double[]){0, 0},
                        .names = (const char *[]){hostile, "b"},
                        .edge_count = 1,
                        .from = (int32_t[]){0},
                        .to = (int32_t[]){1},
                        .directed = true};
    tgr_report_drawing(report, "pair", hostile, &pair);
    assert_ok(tgr_report_finish(report, scratch_path("text"), &error));

    char *page = read_scratch("text/report.html"), *svg = read_scratch("text/pair.svg");
    assert_sound_svg(svg);
    assert_non_null(strstr(page, svg));
    assert_null(strstr(page, "<script"));
    assert_non_null(strstr(page, "<h1>&lt;/text&gt;&lt;script&gt;alert(&#39;x&#39;)&lt;/script&gt; "
                                 "&amp; &quot;q&quot; \uFFFD\uFFFD\uFFFD\uFFFD\uFFFD é</h1>"));
    assert_non_null(strstr(page, "<td class='right'>0.123</td>"));
    free(page);
    free(svg);
}

static void csv_cells_stay_text(void **state) {
    (void)state;
    const char *const cases[][2] = {{"gt", "gt"},         {"regular:8,3", "\"regular:8,3\""},
                                    {"=1+1", "'=1+1"},    {" @x", "' @x"},
                                    {"-cmd", "'-cmd"},    {"+a\"b", "\"'+a\"\"b\""},
                                    {"-0.5", "-0.5"},     {"a\nb", "\"a\nb\""},
                                    {"a\xff", "a\uFFFD"}, {"", ""}};
    for (size_t i = 0; i < TGR_LENGTH(cases); i++) {
        capture cell;
        tgr_write_csv_text(begin(&cell), cases[i][0]);
        assert_string_equal(done(&cell), cases[i][1]);
        free(cell.text);
    }
}

static void a_run_report_shows_what_is_known(void **state) {
    (void)state;
    double history[2][TGR_METRIC_COUNT];
    for (size_t row = 0; row < 2; row++)
        for (size_t m = 0; m < TGR_METRIC_COUNT; m++)
            history[row][m] = m <= TGR_METRIC_CONSENSUS_ERROR ? (double)row : NAN;
    tgr_run_facts run = {.result = {.outcome = TGR_DIVERGED,
                                    .metrics = history[1],
                                    .advice = "Halve <it>.",
                                    .notes = (const char *[]){"A note."},
                                    .note_count = 1,
                                    .method = "gt",
                                    .network = "ring:8",
                                    .step = 0.25},
                         .history = history[0],
                         .history_rows = 2};
    assert_ok(tgr_write_run_report(scratch_path("run"), &run, &error));
    char *page = read_scratch("run/report.html");
    const char *const shown[] = {"diverged", "Halve &lt;it&gt;.", "<dd>0.25", "A note.",
                                 "objective.svg"};
    for (size_t i = 0; i < TGR_LENGTH(shown); i++)
        assert_non_null(strstr(page, shown[i]));
    assert_null(strstr(page, "test-accuracy.svg"));
    assert_int_equal(tgr_write_run_report(scratch_file("plain", ""), &run, &error), TGR_SYSTEM);
    free(page);
}

static void a_forest_keeps_any_estimate_inside_its_frame(void **state) {
    (void)state;
    const tgr_forest_row rows[] = {{"<b>", 0.5, -0.1, 1.1},
                                   {"huge", 800, 700, 900},
                                   {"tiny", -800, -900, -700},
                                   {"alone", 1e-9, NAN, NAN}};
    for (int ratios = 0; ratios < 2; ratios++) {
        capture svg;
        tgr_write_forest(begin(&svg), &(tgr_forest){"effect", ratios, rows, TGR_LENGTH(rows)});
        const char *text = done(&svg);
        assert_non_null(strstr(text, "&lt;b&gt;"));
        for (const char *at = text; (at = strstr(at, "d='M")); at++) {
            double x = strtod(at + 4, NULL);
            assert_true(x > 0 && x < TGR_FIGURE_WIDTH);
        }
        free(svg.text);
    }
}

static void a_forest_keeps_the_levels_of_long_terms(void **state) {
    (void)state;
    const tgr_forest_row rows[] = {{"chest_pain_type_at_rest=atypical angina", 1, 0, 2},
                                   {"chest_pain_type_at_rest=typical angina", 1, 0, 2}};
    capture svg;
    tgr_write_forest(begin(&svg), &(tgr_forest){"effect", false, rows, TGR_LENGTH(rows)});
    const char *text = done(&svg);
    assert_non_null(strstr(text, "=atypical angina<"));
    assert_non_null(strstr(text, "=typical angina<"));
    assert_null(strstr(text, "chest_pain_type_at_rest"));
    free(svg.text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ticks_are_round),
        cmocka_unit_test(any_range_gets_distinct_ticks_inside_it),
        cmocka_unit_test(odd_values_give_sound_figures),
        cmocka_unit_test(thinning_keeps_one_spike_in_a_million),
        cmocka_unit_test(a_failed_series_does_not_flatten_the_others),
        cmocka_unit_test(users_text_stays_text),
        cmocka_unit_test(csv_cells_stay_text),
        cmocka_unit_test(a_forest_keeps_any_estimate_inside_its_frame),
        cmocka_unit_test(a_forest_keeps_the_levels_of_long_terms),
        cmocka_unit_test(a_run_report_shows_what_is_known)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* In a run's report: how well the model predicts, overall and at each site, and how its penalty was
 * chosen. */
#include <math.h>

#include "base/memory.h"
#include "base/score_fields.h"
#include "base/text.h"
#include "report/run_sections.h"

enum { MOST_SITES = 500 };

static tgr_known_scores start_table(tgr_report *report, const char *first,
                                    const tgr_evaluation *scores) {
    const char *headers[2 + TGR_SCORE_FIELDS] = {first, ">rows"};
    char titles[TGR_SCORE_FIELDS][32];
    tgr_known_scores shown = tgr_scores_known_in(scores);
    for (size_t c = 0; c < shown.count; c++) {
        tgr_format(titles[c], sizeof titles[c], ">%s", shown.fields[c]->title);
        headers[2 + c] = titles[c];
    }
    tgr_report_table(report, headers, 2 + shown.count);
    return shown;
}

static void add_row(tgr_report *report, const tgr_known_scores *shown, const char *name,
                    const tgr_scores *scores) {
    tgr_report_cell(report, "%s", name);
    tgr_report_cell(report, "%zu", scores->rows);
    for (size_t c = 0; c < shown->count; c++) {
        double value = tgr_score_at(scores, shown->fields[c]);
        if (shown->fields[c]->role == TGR_SCORE_IS_COUNT || isnan(value))
            tgr_report_number(report, value, 6);
        else
            tgr_report_cell(report, "%s", tgr_four_digits(value).text);
    }
}

static void add_roc(tgr_report *report, const tgr_evaluation *scores, const char *rows) {
    if (scores->roc_count == 0)
        return;
    char area[64], caption[256];
    tgr_format(area, sizeof area, "model, AUC %.3f", scores->overall.auc);
    tgr_format(caption, sizeof caption,
               "The ROC curve on the %s rows: the shares of events and of other rows that lie "
               "above each threshold.",
               rows);
    const double ends[] = {0, 1};
    tgr_series curves[] = {
        {.label = area,
         .count = scores->roc_count,
         .x = &scores->roc->false_positive_rate,
         .y = &scores->roc->true_positive_rate,
         .stride = sizeof *scores->roc / sizeof(double)},
        {"chance", 2, ends, ends, .mark = TGR_MARK_PREDICTION, .style = TGR_COLOURS}};
    tgr_report_plot(report, "roc", caption,
                    &(tgr_plot){.x = {.label = "false positive rate (1 − specificity)"},
                                .y = {.label = "true positive rate (sensitivity)"},
                                .series = curves,
                                .series_count = TGR_LENGTH(curves)});
}

static void add_calibration(tgr_report *report, const tgr_scores *scores, const char *rows) {
    if (scores->calibration_count < 2)
        return;
    double x[TGR_CALIBRATION_BINS], y[TGR_CALIBRATION_BINS], ends[] = {INFINITY, -INFINITY};
    for (size_t b = 0; b < scores->calibration_count; b++) {
        x[b] = scores->calibration[b].predicted;
        y[b] = scores->calibration[b].observed;
        ends[0] = fmin(ends[0], fmin(x[b], y[b]));
        ends[1] = fmax(ends[1], fmax(x[b], y[b]));
    }
    char caption[256];
    tgr_format(caption, sizeof caption,
               "Calibration on the %s rows, in %zu groups from the lowest predictions to the "
               "highest.",
               rows, scores->calibration_count);
    tgr_series curves[] = {
        {"model", scores->calibration_count, x, y, .mark = TGR_MARK_LINE_POINTS},
        {"perfect", 2, ends, ends, .mark = TGR_MARK_PREDICTION, .style = TGR_COLOURS}};
    bool classes = !isnan(scores->accuracy);
    tgr_report_plot(
        report, "calibration", caption,
        &(tgr_plot){.x = {.label = classes ? "predicted probability" : "mean predicted"},
                    .y = {.label = classes ? "share of events" : "mean observed"},
                    .series = curves,
                    .series_count = TGR_LENGTH(curves)});
}

void tgr_report_scores(tgr_report *report, const tgr_run_facts *run) {
    const tgr_evaluation *best = run->test ? run->test : run->training;
    if (!best)
        return;
    tgr_report_heading(report, "How well it predicts");
    if (!run->test)
        tgr_report_paragraph(report, "These scores are for the rows that the model was fitted to, "
                                     "so they flatter it. --test scores it on other rows.");
    tgr_known_scores shown = start_table(report, "data", best);
    if (run->test)
        add_row(report, &shown, "test", &run->test->overall);
    if (run->training)
        add_row(report, &shown, "training", &run->training->overall);
    add_roc(report, best, run->test ? "test" : "training");
    add_calibration(report, &best->overall, run->test ? "test" : "training");
}

static void add_sites(tgr_report *report, const char *title, const tgr_evaluation *scores) {
    tgr_known_scores shown = start_table(report, title, scores);
    for (size_t s = 0; s < TGR_MIN(scores->site_count, MOST_SITES); s++)
        add_row(report, &shown, scores->sites[s].site, &scores->sites[s]);
    if (scores->site_count > MOST_SITES)
        tgr_report_paragraph(report, "There are %zu more sites.", scores->site_count - MOST_SITES);
}

void tgr_report_sites(tgr_report *report, const tgr_run_facts *run) {
    bool training = run->training && run->training->site_count > 1;
    bool test = run->test && run->test->site_count > 1;
    if (!training && !test)
        return;
    tgr_report_heading(report, "Sites");
    tgr_report_paragraph(report, "The joint model is scored on each site's own rows. A dash is a "
                                 "score that is undefined there, or that describes too few rows "
                                 "to be shared.");
    if (training)
        add_sites(report, "training site", run->training);
    if (test)
        add_sites(report, "test site", run->test);
}

void tgr_report_cross_validation(tgr_report *report, const tgr_run_facts *run) {
    const tgr_cross_validation *found = run->cross_validation;
    if (!found)
        return;
    const tgr_path_point *best = &found->path[found->chosen];
    tgr_report_heading(report, "Choice of the penalty");
    tgr_report_paragraph(report,
                         "Cross-validation with %zu folds tried %zu values of %s. At %g, the "
                         "held-out loss was least: %.6g, with a standard error of %.2g.",
                         found->folds, found->count, found->option, best->penalty, best->loss,
                         best->std_error);
    tgr_series curve = {.count = found->count,
                        .x = &found->path->penalty,
                        .y = &found->path->loss,
                        .stride = sizeof *found->path / sizeof(double),
                        .mark = TGR_MARK_LINE_POINTS};
    tgr_report_plot(report, "cross-validation",
                    "The mean loss on held-out rows under each penalty.",
                    &(tgr_plot){.x = {.label = found->option, .log = true},
                                .y = {.label = "held-out loss"},
                                .series = &curve,
                                .series_count = 1,
                                .references = &(tgr_reference){"chosen", best->penalty, true},
                                .reference_count = 1});
}

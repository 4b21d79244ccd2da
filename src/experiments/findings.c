/* What the experiments found, as JSON and as a report. */
#include "experiments/findings.h"

#include <math.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "report/report.h"

typedef struct {
    char text[64];
} phrase;

static const char *const verdicts[] = {[TGR_HOLDS] = "holds",
                                       [TGR_INCONCLUSIVE] = "inconclusive",
                                       [TGR_DOES_NOT_HOLD] = "does not hold"};

/* The prediction with the room that it is given. */
static phrase condition_of(const tgr_check *check) {
    phrase condition;
    char *text = condition.text;
    double tolerance = tgr_check_tolerance(check);
    int digits =
        tolerance >= 100 ? 3 + (tolerance >= 1000) + (tolerance >= 1e4) : 2; /* no exponent */
    if (check->relation == TGR_AT_MOST && tolerance > 0)
        tgr_format(text, sizeof condition, "at most %.5g + %.*g", check->predicted, digits,
                   tolerance);
    else if (check->relation == TGR_AT_MOST)
        tgr_format(text, sizeof condition, "at most %.5g", check->predicted);
    else
        tgr_format(text, sizeof condition, "%.5g ± %.*g", check->predicted, digits, tolerance);
    return condition;
}

static json_t *check_json(const tgr_check *check) {
    tgr_verdict verdict = tgr_check_verdict(check);
    return json_pack(
        "{ss so so so so so ss sb ss}", "quantity", check->quantity, "predicted",
        tgr_json_number(check->predicted), "measured", tgr_json_number(check->measured.value),
        "standard_error", tgr_json_number(check->measured.error), "allowance",
        tgr_json_number(check->allowance), "tolerance", tgr_json_number(tgr_check_tolerance(check)),
        "condition", condition_of(check).text, "holds", verdict == TGR_HOLDS, "verdict",
        verdicts[verdict]);
}

json_t *tgr_findings_json(const tgr_findings *findings) {
    json_t *list = json_array();
    for (size_t k = 0; k < findings->count; k++) {
        const tgr_claim *claim = findings->claims[k];
        const tgr_experiment *experiment = &findings->experiments[k];
        tgr_verdict verdict = tgr_experiment_verdict(experiment);
        json_t *checks = json_array();
        for (size_t each = 0; each < experiment->check_count; each++)
            json_array_append_new(checks, check_json(&experiment->checks[each]));
        json_array_append_new(
            list, json_pack("{ss ss so so sb ss ss ss so}", "name", claim->name, "claim",
                            claim->statement, "predicted",
                            tgr_json_number(experiment->checks[0].predicted), "measured",
                            tgr_json_number(experiment->checks[0].measured.value), "holds",
                            verdict == TGR_HOLDS, "verdict", verdicts[verdict], "setup",
                            claim->setup, "reading", claim->reading, "checks", checks));
    }
    return list;
}

static void add_check(tgr_report *report, const tgr_check *check, tgr_verdict verdict) {
    tgr_report_cell(report, "%s", check->quantity);
    tgr_report_cell(report, "%s", condition_of(check).text);
    tgr_report_number(report, check->measured.value, 5);
    tgr_report_number(report, check->measured.freedom ? check->measured.error : NAN, 3);
    tgr_report_cell(report, "%s", verdicts[verdict]);
}

static void add_figure(tgr_report *report, const char *name, const tgr_figure *figure) {
    tgr_series series[TGR_EXPERIMENT_CURVES];
    for (size_t k = 0; k < figure->trace_count; k++) {
        const tgr_trace *trace = &figure->traces[k];
        series[k] = (tgr_series){.label = trace->label,
                                 .count = trace->count,
                                 .x = trace->x,
                                 .y = trace->y,
                                 .mark = trace->mark};
    }
    tgr_report_plot(report, name, figure->caption,
                    &(tgr_plot){.x = figure->x,
                                .y = figure->y,
                                .series = series,
                                .series_count = figure->trace_count,
                                .references = &figure->reference,
                                .reference_count = figure->reference_count});
}

static const char *const HEADERS[] = {"Experiment", "Quantity",        ">Predicted",
                                      ">Measured",  ">Standard error", "Verdict"};

static void add_section(tgr_report *report, const tgr_claim *claim,
                        const tgr_experiment *experiment) {
    tgr_report_heading(report, "%s: %s", claim->name, claim->statement);
    tgr_report_paragraph(report, "%s", claim->setup);
    tgr_report_table(report, HEADERS + 1, TGR_LENGTH(HEADERS) - 1);
    for (size_t k = 0; k < experiment->check_count; k++)
        add_check(report, &experiment->checks[k], tgr_check_verdict(&experiment->checks[k]));
    for (size_t k = 0; k < experiment->figure_count; k++) {
        char name[64];
        tgr_format(name, sizeof name, "%s%s", claim->name, k ? "-2" : "");
        add_figure(report, name, &experiment->figures[k]);
    }
    tgr_report_paragraph(report, "%s", claim->reading);
}

tgr_status tgr_findings_save(const tgr_findings *findings, const char *folder, const char *command,
                             tgr_error *error) {
    tgr_report *report = tgr_report_new("Gradient tracking: the claims, tested", command);
    tgr_report_paragraph(
        report,
        "The claims are those of Koloskova, Lin and Stich, “An Improved Analysis of Gradient "
        "Tracking for Decentralized Machine Learning”, NeurIPS 2021. Every measurement comes from "
        "runs on the engine that trains models. Slopes are those of logarithmic plots, and the "
        "consensus error is the mean of ‖xᵢ − x̄‖² over the nodes. Where there is noise, a "
        "tolerance is as many "
        "measured standard errors as chance alone exceeds about once in 1,000 times.");
    if (findings->count > 1) {
        tgr_report_table(report, HEADERS, TGR_LENGTH(HEADERS));
        for (size_t k = 0; k < findings->count; k++) {
            tgr_report_cell(report, "%s", findings->claims[k]->name);
            add_check(report, findings->experiments[k].checks,
                      tgr_experiment_verdict(&findings->experiments[k]));
        }
    }
    for (size_t k = 0; k < findings->count; k++)
        add_section(report, findings->claims[k], &findings->experiments[k]);
    return tgr_report_finish(report, folder, error);
}

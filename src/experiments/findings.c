/* What the experiments found, as JSON and as a report. */
#include "experiments/findings.h"

#include "base/memory.h"
#include "base/text.h"
#include "report/report.h"

typedef struct {
    char text[64];
} phrase;

/* The prediction with the room that it is given. */
static phrase condition_of(const tgr_check *check) {
    phrase condition;
    char *text = condition.text;
    if (check->relation == TGR_AT_MOST && check->tolerance > 0)
        tgr_format(text, sizeof condition, "at most %.4g + %g", check->predicted, check->tolerance);
    else if (check->relation == TGR_AT_MOST)
        tgr_format(text, sizeof condition, "at most %.4g", check->predicted);
    else if (check->relation == TGR_WITHIN_SHARE)
        tgr_format(text, sizeof condition, "%.5g ± %g%%", check->predicted, 100 * check->tolerance);
    else
        tgr_format(text, sizeof condition, "%.4g ± %g", check->predicted, check->tolerance);
    return condition;
}

static json_t *check_json(const tgr_check *check) {
    return json_pack("{ss so so ss sb}", "quantity", check->quantity, "predicted",
                     tgr_json_number(check->predicted), "measured",
                     tgr_json_number(check->measured), "condition", condition_of(check).text,
                     "holds", tgr_check_holds(check));
}

json_t *tgr_findings_json(const tgr_findings *findings) {
    json_t *list = json_array();
    for (size_t k = 0; k < findings->count; k++) {
        const tgr_claim *claim = findings->claims[k];
        const tgr_experiment *experiment = &findings->experiments[k];
        json_t *checks = json_array();
        for (size_t each = 0; each < experiment->check_count; each++)
            json_array_append_new(checks, check_json(&experiment->checks[each]));
        json_array_append_new(list,
                              json_pack("{ss ss so so sb ss ss so}", "name", claim->name, "claim",
                                        claim->statement, "predicted",
                                        tgr_json_number(experiment->checks[0].predicted),
                                        "measured", tgr_json_number(experiment->checks[0].measured),
                                        "holds", tgr_experiment_holds(experiment), "setup",
                                        claim->setup, "reading", claim->reading, "checks", checks));
    }
    return list;
}

static void add_check(tgr_report *report, const tgr_check *check, bool holds) {
    tgr_report_cell(report, "%s", check->quantity);
    tgr_report_cell(report, "%s", condition_of(check).text);
    tgr_report_number(report, check->measured, 5);
    tgr_report_cell(report, holds ? "holds" : "does not hold");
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

static const char *const HEADERS[] = {"Experiment", "Quantity", ">Predicted", ">Measured",
                                      "Verdict"};

static void add_section(tgr_report *report, const tgr_claim *claim,
                        const tgr_experiment *experiment) {
    tgr_report_heading(report, "%s: %s", claim->name, claim->statement);
    tgr_report_paragraph(report, "%s", claim->setup);
    tgr_report_table(report, HEADERS + 1, TGR_LENGTH(HEADERS) - 1);
    for (size_t k = 0; k < experiment->check_count; k++)
        add_check(report, &experiment->checks[k], tgr_check_holds(&experiment->checks[k]));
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
        "consensus error is the mean of ‖xᵢ − x̄‖² over the nodes.");
    if (findings->count > 1) {
        tgr_report_table(report, HEADERS, TGR_LENGTH(HEADERS));
        for (size_t k = 0; k < findings->count; k++) {
            tgr_report_cell(report, "%s", findings->claims[k]->name);
            add_check(report, findings->experiments[k].checks,
                      tgr_experiment_holds(&findings->experiments[k]));
        }
    }
    for (size_t k = 0; k < findings->count; k++)
        add_section(report, findings->claims[k], &findings->experiments[k]);
    return tgr_report_finish(report, folder, error);
}

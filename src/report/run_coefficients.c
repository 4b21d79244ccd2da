/* The coefficients in a run's report: a table, and a forest plot. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "report/run_sections.h"

enum { MOST_LISTED = 500, MOST_DRAWN = 60 };

tgr_number_text tgr_four_digits(double value) {
    tgr_number_text number;
    int length = tgr_format(number.text, sizeof number.text, "%#.4g", value);
    if (number.text[length - 1] == '.')
        number.text[length - 1] = '\0';
    return number;
}

static void add_p_value(tgr_report *report, double p) {
    if (p < 1e-4)
        tgr_report_cell(report, "< 0.0001");
    else
        tgr_report_cell(report, "%.4f", p);
}

static void add_coefficient(tgr_report *report, const tgr_coefficient *row, bool ratio) {
    tgr_report_cell(report, "%s", row->term);
    if (row->status != TGR_TERM_ESTIMATED) {
        tgr_report_cell(report, "%s", row->status == TGR_TERM_ALIASED ? "aliased" : "separated");
        for (int cell = 0; cell < (ratio ? 6 : 4); cell++)
            tgr_report_number(report, NAN, 0);
        return;
    }
    tgr_report_cell(report, "%s", tgr_four_digits(row->estimate).text);
    tgr_report_cell(report, "%s", tgr_four_digits(row->std_error).text);
    tgr_report_cell(report, "%s to %s", tgr_four_digits(row->lower).text,
                    tgr_four_digits(row->upper).text);
    tgr_report_cell(report, "%.2f", row->statistic);
    add_p_value(report, row->p_value);
    if (!ratio)
        return;
    tgr_report_cell(report, "%s", tgr_four_digits(exp(row->estimate)).text);
    tgr_report_cell(report, "%s to %s", tgr_four_digits(exp(row->lower)).text,
                    tgr_four_digits(exp(row->upper)).text);
}

static void add_inference_forest(tgr_report *report, const tgr_inference *inference) {
    tgr_forest_row rows[MOST_DRAWN];
    size_t count = 0, estimated = 0;
    for (const tgr_coefficient *row = inference->coefficients;
         row < inference->coefficients + inference->count; row++)
        if (row->status == TGR_TERM_ESTIMATED && strcmp(row->term, "(intercept)") != 0 &&
            estimated++ < MOST_DRAWN)
            rows[count++] = (tgr_forest_row){row->term, row->estimate, row->lower, row->upper};
    const char *label = inference->ratio ? inference->ratio : "estimate";
    char caption[256];
    tgr_format(caption, sizeof caption,
               "The %s for one unit of %s, with its 95%% interval. The dashed line is no effect.",
               label, estimated > count ? "each of the first terms" : "each term");
    if (count > 0)
        tgr_report_forest(report, "coefficients", caption,
                          &(tgr_forest){label, inference->ratio != NULL, rows, count});
}

static void add_inference(tgr_report *report, const tgr_run_facts *run) {
    const tgr_inference *inference = run->inference;
    bool normal = isinf(inference->degrees_of_freedom);
    char test[96] = "the normal distribution", ratio[64];
    if (!normal)
        tgr_format(test, sizeof test, "Student's t with %.10g degrees of freedom",
                   inference->degrees_of_freedom);
    tgr_format(ratio, sizeof ratio, ">%s", inference->ratio ? inference->ratio : "");
    tgr_report_heading(report, "Coefficients");
    tgr_report_paragraph(report,
                         "The fit has no penalty. Standard errors are %s, and tests and intervals "
                         "use %s.%s%s%s",
                         inference->robust ? "robust (sandwich, HC0)" : "classical", test,
                         run->references ? " The reference levels are " : "",
                         run->references ? run->references : "", run->references ? "." : "");
    const char *const headers[] = {"term",          ">estimate",          ">standard error",
                                   ">95% interval", normal ? ">z" : ">t", ">p",
                                   ratio,           ">95% interval"};
    tgr_report_table(report, headers, TGR_LENGTH(headers) - (inference->ratio ? 0 : 2));
    for (size_t k = 0; k < TGR_MIN(inference->count, MOST_LISTED); k++)
        add_coefficient(report, &inference->coefficients[k], inference->ratio != NULL);
    if (inference->count > MOST_LISTED)
        tgr_report_paragraph(report, "The other %zu terms are in coefficients.csv.",
                             inference->count - MOST_LISTED);
    add_inference_forest(report, inference);
}

static void add_largest(tgr_report *report, const tgr_run_facts *run) {
    bool scaled = !isnan(run->terms[0].deviation);
    bool penalised = run->result.l2 > 0 || run->result.l1 > 0;
    tgr_report_heading(report, "Largest coefficients");
    tgr_report_paragraph(
        report, "%s%s For standard errors and intervals, train with --inference.",
        scaled ? "The terms are in order of their effect, which is the estimate times the "
                 "feature's standard deviation."
               : "The terms are in order of their estimates, which depend on the features' units.",
        penalised ? " The penalty shrinks the estimates toward 0." : "");
    const char *const headers[] = {"term", ">estimate", ">standard deviation", ">effect"};
    tgr_report_table(report, headers, scaled ? 4 : 2);
    char names[TGR_MOST_RANKED_TERMS][512];
    tgr_forest_row rows[TGR_MOST_RANKED_TERMS];
    for (size_t k = 0; k < run->term_count; k++) {
        const tgr_ranked_term *term = &run->terms[k];
        double effect = term->estimate * (scaled ? term->deviation : 1);
        tgr_format(names[k], sizeof names[k], "%.300s%s%.200s", term->term,
                   term->label ? ", for " : "", term->label ? term->label : "");
        rows[k] = (tgr_forest_row){names[k], effect, NAN, NAN};
        tgr_report_cell(report, "%s", names[k]);
        tgr_report_cell(report, "%s", tgr_four_digits(term->estimate).text);
        if (scaled) {
            tgr_report_cell(report, "%s", tgr_four_digits(term->deviation).text);
            tgr_report_cell(report, "%s", tgr_four_digits(effect).text);
        }
    }
    tgr_report_forest(report, "coefficients",
                      scaled ? "How far one standard deviation of each feature moves the score."
                             : "How far one unit of each feature moves the score.",
                      &(tgr_forest){scaled ? "effect" : "estimate", false, rows, run->term_count});
}

void tgr_report_coefficients(tgr_report *report, const tgr_run_facts *run) {
    if (run->inference)
        add_inference(report, run);
    else if (run->term_count > 0)
        add_largest(report, run);
}

/* The report of a comparison: a table of the settings, their curves, and what they share. */
#include "compare/report.h"

#include <math.h>

#include "base/error.h"
#include "base/memory.h"
#include "compare/columns.h"
#include "compare/figures.h"

/* The gap, where there is one, says all that the other errors would. */
static bool is_shown(const tgr_aggregate *aggregate, const tgr_result_column *column) {
    bool lesser =
        (column->metric == TGR_METRIC_OBJECTIVE && aggregate->measure == TGR_METRIC_GAP) ||
        column->metric == TGR_METRIC_GRADIENT_NORM || column->metric == TGR_METRIC_RELATIVE_ERROR;
    return column->use > TGR_COLUMN_JSON && aggregate->known[column->metric] &&
           (!lesser || column->metric == aggregate->measure);
}

static tgr_status start_table(tgr_report *report, const tgr_aggregate *aggregate,
                              tgr_error *error) {
    const char **headers =
        tgr_zeros(aggregate->attribute_count + 1 + TGR_RESULT_COLUMNS, sizeof(char *));
    if (!headers)
        return tgr_no_memory(error);
    char right_aligned[TGR_RESULT_COLUMNS][32];
    size_t count = 0;
    for (size_t a = 0; a < aggregate->attribute_count; a++)
        if (aggregate->attributes[a].shown)
            headers[count++] = aggregate->attributes[a].header;
    headers[count++] = "status";
    for (size_t c = 0; c < TGR_RESULT_COLUMNS; c++) {
        snprintf(right_aligned[c], sizeof right_aligned[c], ">%s", tgr_result_columns[c].header);
        if (is_shown(aggregate, &tgr_result_columns[c]))
            headers[count++] = right_aligned[c];
    }
    tgr_report_table(report, headers, count);
    free((void *)headers);
    return TGR_OK;
}

static tgr_status add_table(tgr_report *report, const tgr_comparison *comparison,
                            const tgr_aggregate *aggregate, tgr_error *error) {
    TGR_TRY(start_table(report, aggregate, error));
    bool shown[TGR_RESULT_COLUMNS];
    for (size_t c = 0; c < TGR_RESULT_COLUMNS; c++)
        shown[c] = is_shown(aggregate, &tgr_result_columns[c]);
    const tgr_setting_result *end = aggregate->settings + aggregate->count;
    for (const tgr_setting_result *setting = aggregate->settings; setting < end; setting++) {
        for (size_t a = 0; a < aggregate->attribute_count; a++)
            if (aggregate->attributes[a].shown)
                tgr_report_cell(
                    report, "%s",
                    tgr_attribute_text(comparison, &aggregate->attributes[a], setting->run));
        tgr_report_cell(report, "%s", tgr_setting_status(setting, comparison->seeds).text);
        for (size_t c = 0; c < TGR_RESULT_COLUMNS; c++)
            if (shown[c])
                tgr_report_number(report, setting->median[tgr_result_columns[c].metric],
                                  tgr_result_columns[c].digits);
    }
    for (const tgr_setting_result *setting = aggregate->settings; setting < end; setting++)
        if (setting->reason)
            tgr_report_notice(report, "%s was refused: %s", setting->label, setting->reason);
    return TGR_OK;
}

static void add_notes(tgr_report *report, const tgr_notes *notes) {
    for (size_t k = 0; notes && k < notes->count; k++)
        tgr_report_notice(report, "%s", notes->items[k]);
}

static void add_shared_facts(tgr_report *report, const tgr_comparison *comparison,
                             const tgr_aggregate *aggregate) {
    enum { DIGITS = 12 };
    static const char *const keys[] = {"model", "problem", "rows",      "features", "dimension",
                                       "l2",    "l1",      "nonconvex", "warmup"};
    tgr_report_heading(report, "Common to all runs");
    tgr_report_facts(report);
    for (size_t a = 0; a < aggregate->attribute_count; a++)
        tgr_report_fact(report, aggregate->attributes[a].header,
                        tgr_shared_text(comparison, &aggregate->attributes[a]));
    for (size_t k = 0; k < TGR_LENGTH(keys); k++) {
        const json_t *value = tgr_common_value(comparison, keys[k]);
        tgr_report_fact(report, keys[k], json_string_value(value));
        if (json_number_value(value) > 0)
            tgr_report_numeric_fact(report, keys[k], json_number_value(value), DIGITS);
    }
    tgr_report_numeric_fact(report, "seeds", (double)comparison->seeds, DIGITS);
    tgr_report_numeric_fact(report, "optimum", aggregate->optimum, DIGITS);
    add_notes(report, comparison->sample.data_notes);
    add_notes(report, aggregate->notes);
}

tgr_status tgr_write_comparison_report(const tgr_comparison *comparison,
                                       const tgr_aggregate *aggregate, const char *folder,
                                       const char *command, tgr_error *error) {
    tgr_report *report = tgr_report_new("Comparison", command);
    tgr_report_paragraph(
        report,
        "The objective is taken at the mean of the nodes. With a constant step, "
        "gradients and rounds are the method's own, without the checks that stop a run.%s",
        comparison->seeds > 1 ? " Numbers are medians over the seeds." : "");
    tgr_status status = add_table(report, comparison, aggregate, error);
    if (status == TGR_OK)
        status = tgr_add_comparison_figures(report, comparison, aggregate, error);
    if (status != TGR_OK) {
        tgr_report_discard(report);
        return status;
    }
    add_shared_facts(report, comparison, aggregate);
    return tgr_report_finish(report, folder, error);
}

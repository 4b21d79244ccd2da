/* The head of a run's report, and the order of its sections. */
#include "report/run_report.h"

#include "base/text.h"
#include "loss/loss.h"
#include "report/run_sections.h"

static const char *title_of_model(const char *model) {
    const tgr_loss *loss = tgr_loss_named(model);
    return loss ? loss->title : "Neural network model";
}

static tgr_report *start_report(const tgr_run_facts *run) {
    const tgr_result *result = &run->result;
    bool done = result->outcome == TGR_CONVERGED || result->outcome == TGR_FINISHED;
    const char *status =
        result->outcome == TGR_NOT_CONVERGED ? "not converged" : tgr_outcome_name(result->outcome);
    char title[512];
    if (result->rows == 0)
        tgr_format(title, sizeof title, "%.200s on %.200s: %s", result->method, result->network,
                   status);
    else
        tgr_format(title, sizeof title, "%.100s%s%.200s%s%s", title_of_model(result->model),
                   run->label ? " of " : "", run->label ? run->label : "", done ? "" : ": ",
                   done ? "" : status);
    return tgr_report_new(title, run->command);
}

static void add_outline(tgr_report *report, const tgr_run_facts *run) {
    const tgr_result *result = &run->result;
    if (result->rows == 0)
        return;
    char sites[64] = "", event[320] = "";
    if (run->training && run->training->site_count > 1)
        tgr_format(sites, sizeof sites, " from %zu sites", run->training->site_count);
    if (run->event)
        tgr_format(event, sizeof event, " It gives the probability of “%.200s”.", run->event);
    tgr_report_paragraph(report,
                         "The model has %zu feature%s, and was fitted to %zu rows%s.%s%s%s%s",
                         result->features, result->features == 1 ? "" : "s", result->rows, sites,
                         event, run->ignored ? " These columns were left out: " : "",
                         run->ignored ? run->ignored : "", run->ignored ? "." : "");
}

static void add_notices(tgr_report *report, const char *prefix, const char *const *texts,
                        size_t count, size_t *total) {
    for (size_t k = 0; k < count; k++) {
        if ((*total)++ == 0)
            tgr_report_heading(report, "Warnings");
        tgr_report_notice(report, "%s%s", prefix, texts[k]);
    }
}

static void add_warnings(tgr_report *report, const tgr_run_facts *run) {
    size_t total = 0;
    add_notices(report, "", &run->result.advice, run->result.advice != NULL, &total);
    if (run->inference)
        add_notices(report, "", run->inference->warnings, run->inference->warning_count, &total);
    add_notices(report, "", run->result.notes, run->result.note_count, &total);
    add_notices(report, "", run->data_notes, run->data_note_count, &total);
    if (run->training && !run->test)
        add_notices(report, "Scores: ", run->training->notes, run->training->note_count, &total);
}

tgr_status tgr_write_run_report(const char *folder, const tgr_run_facts *run, tgr_error *error) {
    tgr_report *report = start_report(run);
    add_outline(report, run);
    add_warnings(report, run);
    tgr_report_coefficients(report, run);
    tgr_report_scores(report, run);
    tgr_report_sites(report, run);
    tgr_report_cross_validation(report, run);
    tgr_report_convergence(report, run);
    return tgr_report_finish(report, folder, error);
}

/* The sections of a run's report. Each adds nothing if the run has nothing to show there. */
#ifndef TGR_REPORT_RUN_SECTIONS_H
#define TGR_REPORT_RUN_SECTIONS_H

#include "base/text.h"
#include "report/report.h"
#include "report/run_report.h"

void tgr_report_coefficients(tgr_report *report, const tgr_run_facts *run);
void tgr_report_scores(tgr_report *report, const tgr_run_facts *run);
void tgr_report_cross_validation(tgr_report *report, const tgr_run_facts *run);
void tgr_report_sites(tgr_report *report, const tgr_run_facts *run);
void tgr_report_convergence(tgr_report *report, const tgr_run_facts *run);

/* A number to four significant digits, with trailing zeros but no trailing point. */
tgr_number_text tgr_four_digits(double value);

#endif

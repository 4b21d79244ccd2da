/* The report of one training run: what a colleague needs to know of the model, and then how the run
 * converged. */
#ifndef TGR_REPORT_RUN_REPORT_H
#define TGR_REPORT_RUN_REPORT_H

#include "trackgrad/evaluation.h"
#include "trackgrad/inference.h"

/* Any pointer may be NULL but the history, the result's metrics and its names. */
typedef struct {
    const char *command;
    tgr_result result;
    const double *history; /* history_rows × TGR_METRIC_COUNT */
    size_t history_rows;

    /* Settings that the result lacks. */
    const char *parameters, *decay, *precision, *isa;
    int threads, ranks;

    /* Of the data. */
    const char *label, *event;
    const char *ignored, *references; /* lists of columns, and of reference levels */
    const char *const *data_notes;
    size_t data_note_count;

    /* Of the model. */
    const tgr_inference *inference;
    const tgr_ranked_term *terms;
    size_t term_count;
    const tgr_cross_validation *cross_validation;
    const tgr_evaluation *training, *test;
} tgr_run_facts;

/* Writes report.html and its figures into `folder`. */
tgr_status tgr_write_run_report(const char *folder, const tgr_run_facts *run, tgr_error *error);

#endif

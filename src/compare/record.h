/* What a comparison keeps of a run. */
#ifndef TGR_COMPARE_RECORD_H
#define TGR_COMPARE_RECORD_H

#include "base/notes.h"
#include "trackgrad/train.h"

typedef enum {
    TGR_RECORD_SKIPPED, /* the run never began */
    TGR_RECORD_REFUSED,
    TGR_RECORD_DIVERGED,
    TGR_RECORD_INTERRUPTED,
    TGR_RECORD_NOT_CONVERGED,
    TGR_RECORD_FINISHED,
    TGR_RECORD_CONVERGED,
    TGR_RECORD_STATUS_COUNT
} tgr_record_status;

const char *tgr_record_status_name(tgr_record_status status);

/* What a run may choose for itself, and so may differ between runs that were given the same. */
typedef enum {
    TGR_FACT_WEIGHTS,
    TGR_FACT_BATCH,
    TGR_FACT_PRECONDITION,
    TGR_FACT_MOMENTUM,
    TGR_FACT_DECAY,
    TGR_FACT_COMPRESS,
    TGR_FACT_PARAMETERS,
    TGR_FACT_COUNT
} tgr_fact;

/* Starts as zeros. Without rows, only `status`, `reason` and the optimum are set. */
typedef struct {
    tgr_record_status status;
    char *reason;                /* of a refusal */
    double optimum;              /* NaN if it is unknown */
    bool optimum_missed;         /* a central solve did not reach it */
    char *facts[TGR_FACT_COUNT]; /* "" where one does not apply */
    double *history;
    size_t rows;
    double last[TGR_METRIC_COUNT]; /* NaN unless finite. The step is that before any decay */
    tgr_notes *notes;
    size_t trials;           /* of the search for a step, if there was one */
    double trial_iterations; /* of all of those together */
    tgr_metric tuned_for;    /* the error that the search made small */
    json_t *summary;         /* the run's own, only to be passed on in the comparison's */
} tgr_record;

/* Fills a record from a run that has ended. */
tgr_status tgr_record_run(tgr_record *record, const tgr_run *run, tgr_error *error);
void tgr_record_release(tgr_record *record);

/* What is learnt from the runs that are set up before a comparison starts. Starts as zeros. */
typedef struct {
    double work;         /* the most multiply-adds in an iteration */
    double fixed_length; /* the least limit of a run without a tolerance; 0 if all have one */

    /* Of the run with the largest state. */
    double nodes, dimension;
    char *network, *split; /* may be NULL */
    tgr_notes *data_notes;
    json_t *summary; /* as in a record */
} tgr_sample;

tgr_status tgr_sample_run(tgr_sample *sample, const tgr_run *run, tgr_error *error);
void tgr_sample_release(tgr_sample *sample);

#endif

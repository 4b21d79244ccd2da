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

/* Starts as zeros. Without rows, only `status` and `reason` are set. */
typedef struct {
    tgr_record_status status;
    char *reason; /* of a refusal */
    double *history;
    size_t rows;
    double last[TGR_METRIC_COUNT]; /* NaN unless finite. The step is that before any decay */
    tgr_notes *notes;
    size_t trials;           /* of the search for a step, if there was one */
    double trial_iterations; /* of all of those together */
    json_t *summary;         /* the run's own, only to be passed on in the comparison's */
} tgr_record;

/* Fills a record from a run that has ended. */
tgr_status tgr_record_run(tgr_record *record, const tgr_run *run, tgr_error *error);
void tgr_record_release(tgr_record *record);

/* The sizes and choices of a run that was set up, as a sample of all. Starts as zeros. */
typedef struct {
    double nodes, dimension, rows, features, limit;
    double batch; /* 0 for full gradients */
    double tolerance;
    double l2;                     /* NaN without data */
    char *model, *network, *split; /* the last two may be NULL */
    tgr_notes *data_notes;
    json_t *summary; /* as in a record */
} tgr_sample;

/* Replaces the sample if `run` has at least as large a state. */
tgr_status tgr_sample_run(tgr_sample *sample, const tgr_run *run, tgr_error *error);
void tgr_sample_release(tgr_sample *sample);

#endif

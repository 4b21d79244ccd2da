/* The runs of each setting of a comparison, summed up over the seeds. */
#ifndef TGR_COMPARE_AGGREGATE_H
#define TGR_COMPARE_AGGREGATE_H

#include "compare/attributes.h"

/* From the worst to the best. */
extern const tgr_record_status tgr_statuses_by_severity[TGR_RECORD_STATUS_COUNT];

typedef struct {
    char *label, *legend;     /* see tgr_label_of */
    size_t run;               /* that represents it */
    tgr_record_status status; /* the worst among its runs */
    size_t counts[TGR_RECORD_STATUS_COUNT];
    const char *reason; /* of a refusal, or NULL; it belongs to the comparison */
    double median[TGR_METRIC_COUNT];
    double spread[TGR_METRIC_COUNT]; /* the standard deviation; 0 for one seed */
} tgr_setting_result;

typedef struct {
    size_t count;
    tgr_setting_result *settings;
    tgr_attribute *attributes;
    size_t attribute_count;
    bool known[TGR_METRIC_COUNT]; /* whether any setting has a median */
    tgr_metric measure;           /* the error that tables and figures show */
    double optimum;               /* NaN unless all runs have the same */
    tgr_notes *notes;             /* the comparison's, and then each of its runs' once */
} tgr_aggregate;

/* Release it whether or not this succeeds. */
tgr_status tgr_aggregate_runs(const tgr_comparison *comparison, tgr_aggregate *aggregate,
                              tgr_error *error);
void tgr_aggregate_release(tgr_aggregate *aggregate);

/* The value of a key of the runs' summaries, or NULL if they differ in it or lack it. */
json_t *tgr_common_value(const tgr_comparison *comparison, const char *key);

/* Sorts values, none of which is NaN, and returns their median. NaN if there are none. */
double tgr_median(double *values, size_t count);

#endif

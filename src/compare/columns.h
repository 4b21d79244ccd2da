/* The numbers in the tables of a comparison. */
#ifndef TGR_COMPARE_COLUMNS_H
#define TGR_COMPARE_COLUMNS_H

#include "compare/aggregate.h"

typedef struct {
    tgr_metric metric;
    const char *key; /* in JSON */
    const char *header;
    int digits;
    enum {
        TGR_COLUMN_JSON,   /* only there */
        TGR_COLUMN_REPORT, /* in the report too */
        TGR_COLUMN_COST,   /* in a paper too */
        TGR_COLUMN_SCORE   /* there with its spread over the seeds */
    } use;
} tgr_result_column;

enum { TGR_RESULT_COLUMNS = 20 };
extern const tgr_result_column tgr_result_columns[TGR_RESULT_COLUMNS];

/* A setting's status for people, as in "diverged (2 of 5)". */
typedef struct {
    char text[64];
} tgr_status_text;
tgr_status_text tgr_setting_status(const tgr_setting_result *setting, size_t seeds);

#endif

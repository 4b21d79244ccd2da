/* Describing a network under its weights. The public calls of like names, in io/, wrap these. */
#ifndef TGR_NETWORK_ANALYSIS_H
#define TGR_NETWORK_ANALYSIS_H

#include "network/mixing_details.h"

/* What is worth knowing about a mixing, besides its own fields. */
typedef struct {
    int64_t edges;
    int32_t components, min_degree, max_degree;
    double mean_degree;
    double least_self_weight, c_bound; /* the first ensures that c is at least the second */
    bool approximate;                  /* the eigenvalues did not fully converge */
    char advice[200];                  /* on better weights; empty if there is none */
} tgr_analysis;

tgr_status tgr_mixing_analyse(const tgr_mixing *mixing, tgr_analysis *analysis, tgr_error *error);

/* As tgr_network_eigenvalues. */
tgr_status tgr_mixing_eigenvalues(const tgr_mixing *mixing, double *values, tgr_error *error);

typedef void tgr_entry_visitor(void *context, int32_t row, int32_t column, double value);

/* Calls `visit` on the diagonal and every link of W, in order. Refuses a huge complete graph. */
tgr_status tgr_mixing_entries(const tgr_mixing *mixing, tgr_entry_visitor *visit, void *context,
                              tgr_error *error);

#endif

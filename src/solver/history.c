/* The rows of metrics that a run has logged. */
#include "solver/history.h"

#include <math.h>
#include <omp.h>
#include <string.h>

#include "base/memory.h"

bool tgr_history_add(tgr_history *history, const double *metrics) {
    size_t row = history->count, bytes = TGR_METRIC_COUNT * sizeof(double);
    if (row > 0 && tgr_history_last(history)[TGR_METRIC_ITERATION] == metrics[TGR_METRIC_ITERATION])
        row--;
    if (!tgr_reserve(&history->rows, &history->capacity, row + 1, bytes))
        return false;
    memcpy(history->rows + row * TGR_METRIC_COUNT, metrics, bytes);
    history->count = row + 1;
    return true;
}

double tgr_clock(void) {
    return omp_get_wtime();
}

double tgr_loop_seconds(const tgr_history *history) {
    return history->loop_seconds +
           (isnan(history->loop_began) ? 0 : tgr_clock() - history->loop_began);
}

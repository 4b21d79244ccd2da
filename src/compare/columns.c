/* The numbers in the tables of a comparison. */
#include "compare/columns.h"

#include <stdio.h>

const tgr_result_column tgr_result_columns[TGR_RESULT_COLUMNS] = {
    {TGR_METRIC_STEP, "step", "step", 3, TGR_COLUMN_COST},
    {TGR_METRIC_ITERATION, "iterations", "iterations", 7, TGR_COLUMN_COST},
    {TGR_METRIC_METHOD_GRADIENTS, "method_gradients", "gradients", 3, TGR_COLUMN_COST},
    {TGR_METRIC_METHOD_ROUNDS, "method_rounds", "rounds", 7, TGR_COLUMN_COST},
    {TGR_METRIC_OBJECTIVE, "objective", "objective", 8, TGR_COLUMN_SCORE},
    {TGR_METRIC_GAP, "gap", "gap", 2, TGR_COLUMN_SCORE},
    {TGR_METRIC_GRADIENT_NORM, "gradient_norm", "gradient norm", 2, TGR_COLUMN_SCORE},
    {TGR_METRIC_RELATIVE_ERROR, "relative_error", "relative error", 2, TGR_COLUMN_SCORE},
    {TGR_METRIC_CONSENSUS_ERROR, "consensus_error", "consensus error", 2, TGR_COLUMN_REPORT},
    {TGR_METRIC_TEST_ACCURACY, "test_accuracy", "test accuracy", 4, TGR_COLUMN_SCORE},
    {TGR_METRIC_MEAN_NODE_ACCURACY, "mean_node_accuracy", "mean node", 4, TGR_COLUMN_SCORE},
    {TGR_METRIC_WORST_NODE_ACCURACY, "worst_node_accuracy", "worst node", 4, TGR_COLUMN_SCORE},
    {TGR_METRIC_TEST_RMSE, "test_rmse", "test RMSE", 4, TGR_COLUMN_SCORE},
    {TGR_METRIC_MEAN_NODE_RMSE, "mean_node_rmse", "mean node", 4, TGR_COLUMN_SCORE},
    {TGR_METRIC_WORST_NODE_RMSE, "worst_node_rmse", "worst node", 4, TGR_COLUMN_SCORE},
    {TGR_METRIC_BYTES_SENT, "bytes_sent", "bytes sent", 3, TGR_COLUMN_REPORT},
    {TGR_METRIC_CONTROL_BYTES, "control_bytes", "", 0, TGR_COLUMN_JSON},
    {TGR_METRIC_ROUNDS, "rounds", "", 0, TGR_COLUMN_JSON},
    {TGR_METRIC_GRADIENTS, "gradients", "", 0, TGR_COLUMN_JSON},
    {TGR_METRIC_SECONDS, "loop_seconds", "seconds", 2, TGR_COLUMN_REPORT}};

tgr_status_text tgr_setting_status(const tgr_setting_result *setting, size_t seeds) {
    tgr_status_text status;
    const char *name = setting->status == TGR_RECORD_NOT_CONVERGED
                           ? "not converged"
                           : tgr_record_status_name(setting->status);
    size_t count = setting->counts[setting->status];
    if (count < seeds)
        snprintf(status.text, sizeof status.text, "%s (%zu of %zu)", name, count, seeds);
    else
        snprintf(status.text, sizeof status.text, "%s", name);
    return status;
}

/* The names of metrics and outcomes, as they appear in files. */
#include "trackgrad/train.h"

const char *tgr_metric_name(tgr_metric metric) {
    static const char *const names[TGR_METRIC_COUNT] = {"iteration",
                                                        "objective",
                                                        "gradient_norm",
                                                        "consensus_error",
                                                        "relative_error",
                                                        "gap",
                                                        "distance",
                                                        "tracking_residual",
                                                        "test_accuracy",
                                                        "test_rmse",
                                                        "step",
                                                        "exchanges",
                                                        "messages_sent",
                                                        "bytes_sent",
                                                        "wire_messages",
                                                        "wire_bytes",
                                                        "control_bytes",
                                                        "seconds",
                                                        "rounds",
                                                        "gradients",
                                                        "method_rounds",
                                                        "method_gradients",
                                                        "mean_node_accuracy",
                                                        "worst_node_accuracy",
                                                        "mean_node_rmse",
                                                        "worst_node_rmse"};
    return (unsigned)metric < TGR_METRIC_COUNT ? names[metric] : NULL;
}

const char *tgr_outcome_name(tgr_outcome outcome) {
    static const char *const names[] = {"running",       "converged", "finished",
                                        "not_converged", "diverged",  "interrupted"};
    return (unsigned)outcome <= TGR_INTERRUPTED ? names[outcome] : NULL;
}

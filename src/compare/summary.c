/* The results of a comparison as JSON: each run, and each setting over its seeds. */
#include "base/memory.h"
#include "base/text.h"
#include "compare/aggregate.h"
#include "compare/optimum.h"

static const struct {
    tgr_metric metric;
    const char *key;
} medians[] = {{TGR_METRIC_STEP, "step"},
               {TGR_METRIC_ITERATION, "iterations"},
               {TGR_METRIC_OBJECTIVE, "objective"},
               {TGR_METRIC_GAP, "gap"},
               {TGR_METRIC_GRADIENT_NORM, "gradient_norm"},
               {TGR_METRIC_RELATIVE_ERROR, "relative_error"},
               {TGR_METRIC_CONSENSUS_ERROR, "consensus_error"},
               {TGR_METRIC_TEST_ACCURACY, "test_accuracy"},
               {TGR_METRIC_TEST_RMSE, "test_rmse"},
               {TGR_METRIC_BYTES_SENT, "bytes_sent"},
               {TGR_METRIC_CONTROL_BYTES, "control_bytes"},
               {TGR_METRIC_ROUNDS, "rounds"},
               {TGR_METRIC_SECONDS, "loop_seconds"}};

/* What all runs have in common is said once. */
static const char *const common_keys[] = {"model",    "problem", "dimension", "rows",
                                          "features", "l2",      "l1",        "data"};

static void set_factors(const tgr_comparison *comparison, size_t run, json_t *object) {
    for (int i = 0; i < TGR_FACTOR_COUNT; i++) {
        const char *label = tgr_choice_of(comparison, run, tgr_factor_names[i].factor)->label;
        json_object_set_new(object, tgr_factor_names[i].key, json_string(label));
    }
}

static json_t *describe_run(const tgr_comparison *comparison, size_t run) {
    const tgr_record *record = &comparison->records[run];
    json_t *entry = json_pack("{sI sI}", "run", (json_int_t)run, "setting",
                              (json_int_t)(run / comparison->seeds));
    set_factors(comparison, run, entry);
    json_object_set_new(entry, "seed", json_integer(tgr_seed_of(comparison, run)));
    json_object_set_new(entry, "status", json_string(tgr_record_status_name(record->status)));
    json_object_set_new(entry, "optimum", tgr_json_number(tgr_optimum_of(comparison, run)));
    json_object_set(entry, "weights_used", json_object_get(record->summary, "weights"));
    json_object_update_missing(entry, record->summary);
    if (record->reason)
        json_object_set_new(entry, "reason", json_string(record->reason));
    if (record->trials > 0)
        json_object_set_new(entry, "tuning",
                            json_pack("{sI sI}", "trials", (json_int_t)record->trials, "iterations",
                                      (json_int_t)record->trial_iterations));
    for (size_t k = 0; k < TGR_LENGTH(common_keys); k++)
        json_object_del(entry, common_keys[k]);
    return entry;
}

static json_t *describe_setting(const tgr_comparison *comparison, size_t run,
                                const tgr_setting_result *setting) {
    json_t *entry = json_pack("{ss}", "label", setting->label), *outcomes = json_object();
    set_factors(comparison, run, entry);
    json_object_set_new(entry, "status", json_string(tgr_record_status_name(setting->status)));
    for (int k = 0; k < TGR_RECORD_STATUS_COUNT; k++) {
        tgr_record_status status = tgr_statuses_by_severity[k];
        if (setting->counts[status] > 0)
            json_object_set_new(outcomes, tgr_record_status_name(status),
                                json_integer((json_int_t)setting->counts[status]));
    }
    json_object_set_new(entry, "outcomes", outcomes);
    if (setting->reason)
        json_object_set_new(entry, "reason", json_string(setting->reason));
    for (size_t k = 0; k < TGR_LENGTH(medians); k++)
        json_object_set_new(entry, medians[k].key,
                            tgr_json_number(setting->median[medians[k].metric]));
    return entry;
}

static json_t *describe(const tgr_comparison *comparison, const tgr_aggregate *aggregate) {
    json_t *varied = json_array(), *settings = json_array(), *runs = json_array();
    for (int i = 0; i < TGR_FACTOR_COUNT; i++)
        if (comparison->counts[tgr_factor_names[i].factor] > 1)
            json_array_append_new(varied, json_string(tgr_factor_names[i].key));
    for (size_t s = 0; s < aggregate->count; s++)
        json_array_append_new(
            settings, describe_setting(comparison, s * comparison->seeds, &aggregate->settings[s]));
    for (size_t run = 0; run < comparison->run_count; run++)
        json_array_append_new(runs, describe_run(comparison, run));
    json_t *summary =
        json_pack("{so sI so so so so}", "varied", varied, "seeds", (json_int_t)comparison->seeds,
                  "optimum", tgr_json_number(aggregate->optimum), "settings", settings, "runs",
                  runs, "notes", tgr_notes_json(aggregate->notes));
    for (size_t k = 0; k < TGR_LENGTH(common_keys); k++)
        json_object_set(summary, common_keys[k],
                        json_object_get(comparison->sample.summary, common_keys[k]));
    return summary;
}

tgr_status tgr_comparison_summary(const tgr_comparison *comparison, char **json, tgr_error *error) {
    tgr_aggregate aggregate;
    tgr_status status = tgr_aggregate_runs(comparison, &aggregate, error);
    if (status == TGR_OK)
        status = tgr_json_text(describe(comparison, &aggregate), json, error);
    tgr_aggregate_release(&aggregate);
    return status;
}

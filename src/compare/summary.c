/* The results of a comparison as JSON: each run, and each setting over its seeds. */
#include "base/error.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "compare/columns.h"

/* What all runs have in common is said once. */
static const char *const common_keys[] = {"model", "problem", "dimension", "rows", "features",
                                          "l2",    "l1",      "nonconvex", "data"};

/* A number, where the text is one, except that the standing factors are always labels. */
static json_t *value_of(const char *text, size_t attribute) {
    double number = 0;
    int64_t whole = 0;
    if (attribute < TGR_STANDING_FACTORS)
        return json_string(text);
    if (tgr_parse_integer(text, &whole))
        return json_integer(whole);
    return tgr_parse_real(text, &number) ? json_real(number)
           : *text                       ? json_string(text)
                                         : json_null();
}

static json_t *describe_attributes(const tgr_comparison *comparison, const tgr_aggregate *aggregate,
                                   size_t run) {
    json_t *object = json_object();
    for (size_t a = 0; a < aggregate->attribute_count; a++) {
        const tgr_attribute *attribute = &aggregate->attributes[a];
        json_t *own = a < TGR_STANDING_FACTORS
                          ? NULL
                          : json_object_get(comparison->records[run].summary, attribute->key);
        if (!own && attribute->fact == TGR_FACT_PARAMETERS)
            own = json_null(); /* a run's are an object, so the text of a refused one is not used */
        json_object_set_new(object, attribute->key,
                            own ? json_incref(own)
                                : value_of(tgr_attribute_text(comparison, attribute, run), a));
    }
    return object;
}

static json_t *describe_run(const tgr_comparison *comparison, const tgr_aggregate *aggregate,
                            size_t run) {
    const tgr_record *record = &comparison->records[run];
    json_t *entry = json_pack("{sI sI}", "run", (json_int_t)run, "setting",
                              (json_int_t)(run / comparison->seeds));
    json_object_update_new(entry, describe_attributes(comparison, aggregate, run));
    json_object_set_new(entry, "seed", json_integer(tgr_seed_of(comparison, run)));
    json_object_set_new(entry, "status", json_string(tgr_record_status_name(record->status)));
    json_object_set_new(entry, "optimum", tgr_json_number(record->optimum));
    json_object_update_missing(entry, record->summary);
    for (int k = TGR_METRIC_METHOD_ROUNDS; record->rows > 0 && k <= TGR_METRIC_METHOD_GRADIENTS;
         k++)
        json_object_set_new(entry, tgr_metric_name(k), tgr_json_number(record->last[k]));
    if (record->reason)
        json_object_set_new(entry, "reason", json_string(record->reason));
    if (record->rows > 0 && tgr_is_tuned(comparison, run))
        json_object_set_new(entry, "tuning",
                            json_pack("{sI sI}", "trials", (json_int_t)record->trials, "iterations",
                                      (json_int_t)record->trial_iterations));
    return entry;
}

static json_t *describe_setting(const tgr_comparison *comparison, const tgr_aggregate *aggregate,
                                const tgr_setting_result *setting) {
    json_t *shown = json_object(), *outcomes = json_object();
    json_t *entry =
        json_pack("{ss ss so}", "label", setting->label, "legend", setting->legend, "shown", shown);
    for (size_t a = 0; entry && a < aggregate->attribute_count; a++) {
        const tgr_attribute *attribute = &aggregate->attributes[a];
        if (attribute->shown)
            json_object_set_new(
                shown, attribute->header,
                json_string(tgr_attribute_text(comparison, attribute, setting->run)));
    }
    json_object_update_new(entry, describe_attributes(comparison, aggregate, setting->run));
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
    for (size_t c = 0; c < TGR_RESULT_COLUMNS; c++)
        json_object_set_new(entry, tgr_result_columns[c].key,
                            tgr_json_number(setting->median[tgr_result_columns[c].metric]));
    return entry;
}

static void move_common_keys(const tgr_comparison *comparison, json_t *runs, json_t *summary) {
    for (size_t k = 0; k < TGR_LENGTH(common_keys); k++) {
        json_t *common = tgr_common_value(comparison, common_keys[k]);
        json_object_set(summary, common_keys[k], common);
        for (size_t run = 0; common && run < comparison->run_count; run++)
            json_object_del(json_array_get(runs, run), common_keys[k]);
    }
}

static json_t *describe(const tgr_comparison *comparison, const tgr_aggregate *aggregate) {
    json_t *varied = json_array(), *settings = json_array(), *runs = json_array();
    json_t *shared = json_object(), *keys = json_array();
    for (size_t f = 0; f < comparison->factor_count; f++)
        if (comparison->factors[f].count > 1)
            json_array_append_new(varied, json_string(comparison->factors[f].key));
    for (size_t a = 0; a < aggregate->attribute_count; a++) {
        const tgr_attribute *attribute = &aggregate->attributes[a];
        json_array_append_new(keys, json_string(attribute->key));
        json_object_set_new(shared, attribute->header,
                            json_string(tgr_shared_text(comparison, attribute)));
    }
    for (size_t s = 0; s < aggregate->count; s++)
        json_array_append_new(settings,
                              describe_setting(comparison, aggregate, &aggregate->settings[s]));
    for (size_t run = 0; run < comparison->run_count; run++)
        json_array_append_new(runs, describe_run(comparison, aggregate, run));
    json_t *summary =
        json_pack("{so so so ss sI so so so so}", "varied", varied, "shared", shared, "attributes",
                  keys, "measure", tgr_metric_name(aggregate->measure), "seeds",
                  (json_int_t)comparison->seeds, "optimum", tgr_json_number(aggregate->optimum),
                  "settings", settings, "runs", runs, "notes", tgr_notes_json(aggregate->notes));
    if (summary)
        move_common_keys(comparison, runs, summary);
    return summary;
}

tgr_status tgr_comparison_summary(const tgr_comparison *comparison, char **json, tgr_error *error) {
    if (!comparison->records)
        return tgr_fail(error, TGR_INVALID,
                        "the comparison has not run: call tgr_comparison_run first");
    tgr_aggregate aggregate;
    tgr_status status = tgr_aggregate_runs(comparison, &aggregate, error);
    if (status == TGR_OK)
        status = tgr_json_text(describe(comparison, &aggregate), json, error);
    tgr_aggregate_release(&aggregate);
    return status;
}

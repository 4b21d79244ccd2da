/* The runs of each setting of a comparison, summed up over the seeds. */
#include "compare/aggregate.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "options/settings.h"

const tgr_record_status tgr_statuses_by_severity[TGR_RECORD_STATUS_COUNT] = {
    TGR_RECORD_DIVERGED,      TGR_RECORD_REFUSED,  TGR_RECORD_INTERRUPTED, TGR_RECORD_SKIPPED,
    TGR_RECORD_NOT_CONVERGED, TGR_RECORD_FINISHED, TGR_RECORD_CONVERGED};

static int by_value(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double tgr_median(double *values, size_t count) {
    qsort(values, count, sizeof *values, by_value);
    return count ? values[(count - 1) / 2] / 2 + values[count / 2] / 2 : NAN;
}

static double standard_deviation(const double *values, size_t count) {
    double mean = 0, squares = 0;
    for (size_t k = 0; k < count; k++)
        mean += (values[k] - values[0]) / (double)count; /* so that equal values give exactly 0 */
    for (size_t k = 0; k < count; k++)
        squares += pow(values[k] - values[0] - mean, 2);
    return count > 1 ? sqrt(squares / (double)(count - 1)) : 0;
}

/* `values` has room for a number per seed. */
static void sum_up_seeds(const tgr_record *records, size_t seeds, double *values,
                         tgr_setting_result *setting) {
    for (const tgr_record *record = records; record < records + seeds; record++) {
        setting->counts[record->status]++;
        setting->reason = record->reason ? record->reason : setting->reason;
    }
    for (int k = TGR_RECORD_STATUS_COUNT - 1; k >= 0; k--)
        if (setting->counts[tgr_statuses_by_severity[k]] > 0)
            setting->status = tgr_statuses_by_severity[k];
    for (tgr_metric metric = 0; metric < TGR_METRIC_COUNT; metric++) {
        /* Runs that diverged count only if all did, and then only for their step and length. */
        bool with_diverged = setting->counts[TGR_RECORD_DIVERGED] == seeds &&
                             (metric == TGR_METRIC_STEP || metric == TGR_METRIC_ITERATION);
        size_t count = 0;
        for (const tgr_record *record = records; record < records + seeds; record++)
            if (record->rows > 0 && !isnan(record->last[metric]) &&
                (with_diverged || record->status != TGR_RECORD_DIVERGED))
                values[count++] = record->last[metric];
        setting->median[metric] = tgr_median(values, count);
        setting->spread[metric] = standard_deviation(values, count);
    }
}

/* A note of a setting's first run. */
typedef struct {
    const char *text;
    size_t order, setting;
    size_t copies; /* in the first note with this text, how many there are; otherwise 0 */
} run_note;

static int by_order(const void *left, const void *right) {
    const run_note *a = left, *b = right;
    return (a->order > b->order) - (a->order < b->order);
}

static int by_text(const void *left, const void *right) {
    int difference = strcmp(((const run_note *)left)->text, ((const run_note *)right)->text);
    return difference ? difference : by_order(left, right);
}

static void count_copies(run_note *notes, size_t count) {
    qsort(notes, count, sizeof *notes, by_text);
    for (size_t k = 0, first = 0; k < count; k++) {
        first = strcmp(notes[k].text, notes[first].text) == 0 ? first : k;
        notes[first].copies++;
    }
    qsort(notes, count, sizeof *notes, by_order);
}

/* Each note is given once, and names the settings that it concerns unless that is all that ran. */
static bool gather_notes(const tgr_comparison *comparison, tgr_aggregate *aggregate) {
    size_t count = 0, settings_run = 0;
    for (size_t s = 0; s < aggregate->count; s++) {
        const tgr_notes *own = comparison->records[s * comparison->seeds].notes;
        settings_run += own != NULL;
        count += own ? own->count : 0;
    }
    run_note *notes = tgr_zeros(count, sizeof *notes);
    if (!notes)
        return false;
    for (size_t s = 0, order = 0; s < aggregate->count; s++) {
        const tgr_notes *own = comparison->records[s * comparison->seeds].notes;
        for (size_t k = 0; own && k < own->count; k++, order++)
            notes[order] = (run_note){own->items[k], order, s, 0};
    }
    count_copies(notes, count);
    tgr_notes_extend(aggregate->notes, comparison->notes);
    for (const run_note *note = notes; note < notes + count; note++) {
        const char *label = aggregate->settings[note->setting].label;
        if (note->copies == settings_run)
            tgr_note(aggregate->notes, "%s", note->text);
        else if (note->copies == 1)
            tgr_note(aggregate->notes, "%s: %s", label, note->text);
        else if (note->copies > 1)
            tgr_note(aggregate->notes, "%s and %zu more: %s", label, note->copies - 1, note->text);
    }
    free(notes);
    return true;
}

static double shared_optimum(const tgr_comparison *comparison) {
    for (size_t run = 1; run < comparison->run_count; run++)
        if (comparison->records[run].optimum != comparison->records[0].optimum)
            return NAN;
    return comparison->records[0].optimum;
}

json_t *tgr_common_value(const tgr_comparison *comparison, const char *key) {
    json_t *common = json_object_get(comparison->sample.summary, key);
    for (size_t s = 0; s < comparison->setting_count; s++) {
        const json_t *summary = comparison->records[tgr_sample_run_of(comparison, s)].summary;
        if (summary && !json_equal(json_object_get(summary, key), common))
            return NULL;
    }
    return common;
}

static bool all_log(const tgr_comparison *comparison, tgr_metric metric) {
    for (size_t run = 0; run < comparison->run_count; run++)
        if (comparison->records[run].rows > 0 && isnan(comparison->records[run].history[metric]))
            return false;
    return true;
}

/* The nodes of the quadratic problem share one Hessian, so their mean converges whatever the
 * network does. So take the relative error, which counts their disagreement too. */
static tgr_metric choose_measure(const tgr_comparison *comparison) {
    const tgr_problem *problem = &comparison->problem;
    if (!problem->data && !problem->oracle)
        return TGR_METRIC_RELATIVE_ERROR;
    if (all_log(comparison, TGR_METRIC_GAP))
        return TGR_METRIC_GAP;
    if (problem->oracle)
        return problem->oracle->noisy && all_log(comparison, TGR_METRIC_OBJECTIVE)
                   ? TGR_METRIC_OBJECTIVE
                   : TGR_METRIC_GRADIENT_NORM;
    bool stationary = tgr_factor_named(comparison, "nonconvex") ||
                      tgr_settings_of(comparison->options)->nonconvex > 0;
    for (size_t run = 0; run < comparison->run_count; run += comparison->seeds)
        stationary &= !tgr_after_name(tgr_value_of(comparison, run, "model"), "mlp");
    return stationary ? TGR_METRIC_GRADIENT_NORM : TGR_METRIC_OBJECTIVE;
}

tgr_status tgr_aggregate_runs(const tgr_comparison *comparison, tgr_aggregate *aggregate,
                              tgr_error *error) {
    size_t seeds = comparison->seeds, count = comparison->setting_count;
    *aggregate = (tgr_aggregate){.settings = tgr_zeros(count, sizeof *aggregate->settings),
                                 .measure = choose_measure(comparison),
                                 .optimum = shared_optimum(comparison),
                                 .notes = tgr_notes_new()};
    aggregate->attributes = tgr_list_attributes(comparison, &aggregate->attribute_count);
    double *values = tgr_zeros(seeds, sizeof *values);
    bool ok = aggregate->settings && aggregate->notes && aggregate->attributes && values;
    for (size_t s = 0; ok && s < count; s++) {
        tgr_setting_result *setting = &aggregate->settings[aggregate->count++];
        sum_up_seeds(&comparison->records[s * seeds], seeds, values, setting);
        for (tgr_metric metric = 0; metric < TGR_METRIC_COUNT; metric++)
            aggregate->known[metric] |= !isnan(setting->median[metric]);
        setting->run = tgr_sample_run_of(comparison, s);
        setting->label = tgr_label_of(comparison, s);
        setting->legend =
            tgr_legend_of(comparison, aggregate->attributes, aggregate->attribute_count, s,
                          setting->median[TGR_METRIC_STEP]);
        ok = setting->label && setting->legend;
    }
    free(values);
    return ok && gather_notes(comparison, aggregate) ? TGR_OK : tgr_no_memory(error);
}

void tgr_aggregate_release(tgr_aggregate *aggregate) {
    for (size_t s = 0; s < aggregate->count; s++) {
        free(aggregate->settings[s].label);
        free(aggregate->settings[s].legend);
    }
    free(aggregate->attributes);
    free(aggregate->settings);
    tgr_notes_free(aggregate->notes);
}

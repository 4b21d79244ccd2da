/* The runs of each setting of a comparison, summed up over the seeds. */
#include "compare/aggregate.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "compare/optimum.h"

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

/* The values of the factors that vary, or else the method. NULL if memory is short. */
static char *label_of(const tgr_comparison *comparison, size_t run) {
    char *label = NULL;
    for (int i = 0; i < TGR_FACTOR_COUNT; i++) {
        tgr_factor factor = tgr_factor_names[i].factor;
        if (comparison->counts[factor] <= 1)
            continue;
        char *shorter = label;
        int length = asprintf(&label, "%s%s%s%s", shorter ? shorter : "", shorter ? ", " : "",
                              factor == TGR_VARY_STEP ? "step " : "",
                              tgr_choice_of(comparison, run, factor)->label);
        free(shorter);
        if (length < 0)
            return NULL;
    }
    return label ? label : strdup(tgr_choice_of(comparison, run, TGR_VARY_METHOD)->label);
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
    double optimum = tgr_optimum_of(comparison, 0);
    for (size_t run = 1; run < comparison->run_count; run++)
        if (tgr_optimum_of(comparison, run) != optimum)
            return NAN;
    return optimum;
}

tgr_status tgr_aggregate_runs(const tgr_comparison *comparison, tgr_aggregate *aggregate,
                              tgr_error *error) {
    size_t seeds = comparison->seeds, count = comparison->run_count / seeds;
    *aggregate = (tgr_aggregate){.settings = tgr_zeros(count, sizeof *aggregate->settings),
                                 .optimum = shared_optimum(comparison),
                                 .notes = tgr_notes_new()};
    double *values = tgr_zeros(seeds, sizeof *values);
    bool ok = aggregate->settings && aggregate->notes && values;
    for (size_t s = 0; ok && s < count; s++) {
        tgr_setting_result *setting = &aggregate->settings[aggregate->count++];
        sum_up_seeds(&comparison->records[s * seeds], seeds, values, setting);
        setting->label = label_of(comparison, s * seeds);
        ok = setting->label != NULL;
    }
    free(values);
    return ok && gather_notes(comparison, aggregate) ? TGR_OK : tgr_no_memory(error);
}

void tgr_aggregate_release(tgr_aggregate *aggregate) {
    for (size_t s = 0; s < aggregate->count; s++)
        free(aggregate->settings[s].label);
    free(aggregate->settings);
    tgr_notes_free(aggregate->notes);
}

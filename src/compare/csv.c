/* runs.csv: a row for each logged iteration of each run, with the run's settings beside it. */
#include "compare/csv.h"

#include "base/error.h"
#include "base/output.h"
#include "report/csv_cell.h"

static void write_header(FILE *file, const tgr_aggregate *aggregate) {
    fputs("run", file);
    for (size_t a = 0; a < TGR_STANDING_FACTORS; a++)
        fprintf(file, ",%s", aggregate->attributes[a].key);
    fputs(",seed,status", file);
    for (tgr_metric metric = 0; metric < TGR_METRIC_COUNT; metric++)
        fprintf(file, ",%s", tgr_metric_name(metric));
    for (size_t a = TGR_STANDING_FACTORS; a < aggregate->attribute_count; a++)
        fprintf(file, ",%s", aggregate->attributes[a].key);
    fputc('\n', file);
}

static void write_attributes(FILE *file, const tgr_comparison *comparison, size_t run,
                             const tgr_attribute *first, const tgr_attribute *end) {
    for (const tgr_attribute *attribute = first; attribute < end; attribute++) {
        fputc(',', file);
        tgr_write_csv_text(file, tgr_attribute_text(comparison, attribute, run));
    }
}

/* `metrics` is NULL for a run that logged nothing. */
static void write_row(FILE *file, const tgr_comparison *comparison, const tgr_aggregate *aggregate,
                      size_t run, const double *metrics) {
    const tgr_attribute *others = aggregate->attributes + TGR_STANDING_FACTORS;
    fprintf(file, "%zu", run);
    write_attributes(file, comparison, run, aggregate->attributes, others);
    fprintf(file, ",%lld,%s", (long long)tgr_seed_of(comparison, run),
            tgr_record_status_name(comparison->records[run].status));
    for (int metric = 0; metric < TGR_METRIC_COUNT; metric++) {
        fputc(',', file);
        if (metrics)
            tgr_write_csv_number(file, metrics[metric]);
    }
    write_attributes(file, comparison, run, others,
                     aggregate->attributes + aggregate->attribute_count);
    fputc('\n', file);
}

tgr_status tgr_write_runs_csv(const tgr_comparison *comparison, const tgr_aggregate *aggregate,
                              const char *folder, tgr_error *error) {
    tgr_output output;
    TGR_TRY(tgr_output_open(&output, folder, "runs.csv", error));
    write_header(output.file, aggregate);
    for (size_t run = 0; run < comparison->run_count; run++) {
        const tgr_record *record = &comparison->records[run];
        if (record->rows == 0)
            write_row(output.file, comparison, aggregate, run, NULL);
        for (size_t row = 0; row < record->rows; row++)
            write_row(output.file, comparison, aggregate, run,
                      record->history + row * TGR_METRIC_COUNT);
    }
    return tgr_output_commit(&output, error);
}

/* runs.csv: a row for each logged iteration of each run, with the run's settings beside it. */
#include "compare/csv.h"

#include "base/error.h"
#include "base/output.h"
#include "report/csv_cell.h"

static void write_header(FILE *file) {
    fputs("run", file);
    for (int i = 0; i < TGR_FACTOR_COUNT; i++)
        fprintf(file, ",%s", tgr_factor_names[i].key);
    fputs(",seed,status", file);
    for (tgr_metric metric = 0; metric < TGR_METRIC_COUNT; metric++)
        fprintf(file, ",%s", tgr_metric_name(metric));
    fputc('\n', file);
}

/* `metrics` is NULL for a run that logged nothing. */
static void write_row(FILE *file, const tgr_comparison *comparison, size_t run,
                      const double *metrics) {
    fprintf(file, "%zu", run);
    for (int i = 0; i < TGR_FACTOR_COUNT; i++) {
        fputc(',', file);
        tgr_write_csv_text(file, tgr_choice_of(comparison, run, tgr_factor_names[i].factor)->label);
    }
    fprintf(file, ",%lld,%s", (long long)tgr_seed_of(comparison, run),
            tgr_record_status_name(comparison->records[run].status));
    for (int metric = 0; metric < TGR_METRIC_COUNT; metric++) {
        fputc(',', file);
        if (metrics)
            tgr_write_csv_number(file, metrics[metric]);
    }
    fputc('\n', file);
}

tgr_status tgr_write_runs_csv(const tgr_comparison *comparison, const char *folder,
                              tgr_error *error) {
    tgr_output output;
    TGR_TRY(tgr_output_open(&output, folder, "runs.csv", error));
    write_header(output.file);
    for (size_t run = 0; run < comparison->run_count; run++) {
        const tgr_record *record = &comparison->records[run];
        if (record->rows == 0)
            write_row(output.file, comparison, run, NULL);
        for (size_t row = 0; row < record->rows; row++)
            write_row(output.file, comparison, run, record->history + row * TGR_METRIC_COUNT);
    }
    return tgr_output_commit(&output, error);
}

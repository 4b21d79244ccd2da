/* The table of coefficients. */
#include "model/coefficients.h"

#include <math.h>

#include "base/error.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/output.h"
#include "model/student.h"
#include "report/csv_cell.h"

static const double MISSED = 0.05; /* by the intervals */

static const char *const status_names[] = {"estimated", "aliased", "separated"};

/* The last three are there only if the model has ratios. */
static const char *const columns[] = {"estimate", "std_error", "statistic",   "p_value",    "lower",
                                      "upper",    "ratio",     "ratio_lower", "ratio_upper"};

static size_t column_count(const tgr_inference *inference) {
    return TGR_LENGTH(columns) - (inference->ratio ? 0 : 3);
}

static double cell_of(const tgr_coefficient *c, size_t column) {
    const double cells[TGR_LENGTH(columns)] = {c->estimate,      c->std_error,  c->statistic,
                                               c->p_value,       c->lower,      c->upper,
                                               exp(c->estimate), exp(c->lower), exp(c->upper)};
    return cells[column];
}

void tgr_test_coefficients(tgr_coefficient *coefficients, size_t count, double degrees_of_freedom) {
    double critical = tgr_critical_value(MISSED, fmax(degrees_of_freedom, 1));
    for (tgr_coefficient *c = coefficients; c < coefficients + count; c++) {
        c->statistic = c->estimate / c->std_error;
        c->p_value = tgr_two_sided_p(c->statistic, degrees_of_freedom);
        c->lower = c->estimate - critical * c->std_error;
        c->upper = c->estimate + critical * c->std_error;
    }
}

json_t *tgr_coefficients_json(const tgr_inference *inference) {
    json_t *table = json_array();
    int failed = 0;
    for (size_t k = 0; k < inference->count; k++) {
        const tgr_coefficient *c = &inference->coefficients[k];
        json_t *row = json_pack("{s:s}", "term", c->term);
        for (size_t column = 0; column < column_count(inference); column++)
            failed |=
                json_object_set_new(row, columns[column], tgr_json_number(cell_of(c, column)));
        failed |= json_object_set_new(row, "status", json_string(status_names[c->status]));
        failed |= json_array_append_new(table, row);
    }
    if (!failed)
        return table;
    json_decref(table);
    return NULL;
}

tgr_status tgr_save_coefficients(const tgr_inference *inference, const char *folder,
                                 tgr_error *error) {
    tgr_output output;
    TGR_TRY(tgr_output_open(&output, folder, "coefficients.csv", error));
    fputs("term", output.file);
    for (size_t column = 0; column < column_count(inference); column++)
        fprintf(output.file, ",%s", columns[column]);
    fputs(",status\n", output.file);
    for (size_t k = 0; k < inference->count; k++) {
        const tgr_coefficient *c = &inference->coefficients[k];
        tgr_write_csv_text(output.file, c->term);
        for (size_t column = 0; column < column_count(inference); column++) {
            fputc(',', output.file);
            tgr_write_csv_number(output.file, cell_of(c, column));
        }
        fprintf(output.file, ",%s\n", status_names[c->status]);
    }
    return tgr_output_commit(&output, error);
}

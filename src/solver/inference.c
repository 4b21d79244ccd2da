/* A run's table of coefficients, and what its reader must be warned of. */
#include "solver/inference.h"

#include <math.h>

#include "base/memory.h"
#include "base/text.h"
#include "convex/linear.h"
#include "data/encoding.h"
#include "model/coefficients.h"

/* Counts are overdispersed if the deviance is this many times its degrees of freedom ν, and this
 * many of its standard deviations √(2ν) above ν. */
static const double OVERDISPERSED = 1.25, SURELY = 3;

enum { MOST_NAMED = 8 };

static void warn_of_terms(tgr_inferred *inferred, tgr_term_status status, const char *heading,
                          const char *meaning) {
    char names[MOST_NAMED * (sizeof(tgr_shown) + 4) + 40] = "";
    size_t count = 0;
    for (size_t k = 0; k < inferred->table.count; k++)
        if (inferred->coefficients[k].status == status && count++ < MOST_NAMED)
            tgr_append(names, sizeof names, ", ", "'%s'",
                       tgr_show_string(inferred->coefficients[k].term).text);
    if (count > MOST_NAMED)
        tgr_append(names, sizeof names, " and ", "%zu more", count - MOST_NAMED);
    if (count > 0)
        tgr_note(inferred->warnings, "%s: %s. %s", heading, names, meaning);
}

static void warn(const tgr_assignment *job, double freedom, tgr_inferred *inferred) {
    const tgr_risk *risk = job->risk;
    tgr_notes *warnings = inferred->warnings;
    warn_of_terms(
        inferred, TGR_TERM_ALIASED, "Aliased",
        risk->fate ? "Within each site, such a term is constant or a combination of "
                     "others, so it has no estimate of its own."
                   : "Such a term is a combination of others, so it has no estimate of its own.");
    warn_of_terms(inferred, TGR_TERM_SEPARATED, "Separated",
                  "Such a term helps to predict some rows perfectly, so it has no finite estimate. "
                  "The other estimates are their limits, to which those rows add nothing.");
    double filled = json_number_value(json_object_get(job->data_description, "filled_cells"));
    if (filled > 0)
        tgr_note(warnings,
                 "The intervals are too narrow: %.0f missing cell%s filled with the mean, and "
                 "count%s as measured. --missing drop uses only the complete rows.",
                 filled, filled == 1 ? " was" : "s were", filled == 1 ? "s" : "");
    if (freedom <= 0 && (inferred->table.robust || risk->spec.shape.loss->quadratic))
        tgr_note(warnings, "There are as many terms as rows, so no residuals are left to estimate "
                           "the standard errors from.");
    if (inferred->table.robust)
        return;
    if (risk->spec.balanced || risk->spec.equal_nodes)
        tgr_note(warnings, "These standard errors do not hold under --%s. Use --robust.",
                 risk->spec.balanced ? "class-weight" : "weighting nodes");
    else if (job->encoding->extras[TGR_EXTRA_WEIGHT])
        tgr_note(
            warnings,
            "These standard errors hold if a row's weight %s. For sampling weights, use --robust.",
            risk->spec.shape.loss->quadratic ? "is inversely proportional to its variance"
                                             : "is the number of cases that it stands for");
    double deviance = inferred->estimates.deviance;
    freedom += fmax(risk->total_weight - risk->total_rows, 0); /* a row may stand for many cases */
    if (risk->spec.shape.loss->variance_is_mean && freedom > 0 &&
        deviance > fmax(OVERDISPERSED * freedom, freedom + SURELY * sqrt(2 * freedom)))
        tgr_note(
            warnings,
            "The intervals are too narrow: the counts vary more than Poisson counts do, with a "
            "deviance of %.3g times its degrees of freedom. Use --robust.",
            deviance / freedom);
}

static void fill_table(const tgr_assignment *job, tgr_inferred *inferred) {
    const tgr_shape *shape = &job->risk->user_shape;
    const tgr_estimates *estimates = &inferred->estimates;
    size_t count = job->objective->user_dimension;
    double freedom = job->risk->total_rows - (double)estimates->rank;
    bool student = shape->loss->quadratic && !job->settings->robust;
    for (size_t k = 0; k < count; k++) {
        size_t j = (k + count - shape->intercept) % count; /* the intercept is stored last */
        bool estimated = estimates->status[j] == TGR_TERM_ESTIMATED;
        inferred->coefficients[k] = (tgr_coefficient){
            .term = j == shape->width[0] ? "(intercept)"
                                         : json_string_value(json_array_get(inferred->terms, j)),
            .status = estimates->status[j],
            .estimate = estimated ? estimates->estimate[j] : NAN,
            .std_error = estimated ? sqrt(estimates->variance[j]) : NAN};
    }
    inferred->table = (tgr_inference){.coefficients = inferred->coefficients,
                                      .count = count,
                                      .robust = job->settings->robust,
                                      .degrees_of_freedom = student ? freedom : INFINITY,
                                      .ratio = shape->loss->ratio};
    tgr_test_coefficients(inferred->coefficients, count, inferred->table.degrees_of_freedom);
    warn(job, freedom, inferred);
    inferred->table.warnings = (const char *const *)inferred->warnings->items;
    inferred->table.warning_count = inferred->warnings->count;
}

tgr_status tgr_infer(tgr_assignment *job, const double *x, tgr_inferred *inferred,
                     tgr_error *error) {
    TGR_TRY(tgr_linear_estimate(job->risk, x, job->settings->robust, &inferred->estimates, error));
    inferred->coefficients = tgr_zeros(job->objective->user_dimension, sizeof(tgr_coefficient));
    inferred->terms = tgr_encoding_terms(job->encoding);
    inferred->warnings = tgr_notes_new();
    TGR_TRY(tgr_group_allocated(
        job->host.group, inferred->coefficients && inferred->terms && inferred->warnings, error));
    fill_table(job, inferred);
    return TGR_OK;
}

void tgr_inferred_release(tgr_inferred *inferred) {
    tgr_estimates_release(&inferred->estimates);
    free(inferred->coefficients);
    json_decref(inferred->terms);
    tgr_notes_free(inferred->warnings);
}

void tgr_describe_inference(const tgr_assignment *job, const tgr_inferred *inferred,
                            json_t *summary) {
    const tgr_inference *table = tgr_table_of(inferred);
    if (!table)
        return;
    bool student = isfinite(table->degrees_of_freedom);
    json_object_set_new(summary, "coefficients", tgr_coefficients_json(table));
    json_object_set_new(
        summary, "inference",
        json_pack("{s:s, s:s, s:o?, s:s?, s:o, s:o}", "errors",
                  table->robust ? "sandwich" : "classical", "test", student ? "t" : "z",
                  "degrees_of_freedom",
                  student ? json_integer((json_int_t)table->degrees_of_freedom) : NULL, "ratio",
                  table->ratio, "references", tgr_encoding_references(job->encoding), "warnings",
                  tgr_notes_json(inferred->warnings)));
}

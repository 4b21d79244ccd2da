/* Advancing, measuring and proving the state of a run. */
#include "solver/course.h"

#include <math.h>
#include <string.h>

/* A proof may take this many passes over the data, and a quarter of the run's own so far. A run
 * whose preconditioner is poor needs a long proof, but has then been long itself. */
static const double LEAST_PASSES = 100, PASS_SHARE = 0.25, MOST_PASSES = 5000;

void tgr_put_nodes_at(tgr_course *course, const double *x) {
    const tgr_objective *objective = course->objective;
    const tgr_kernels *kernels = objective->host.kernels;
    tgr_engine_reset(course->engine, 1);
    for (int32_t i = 0; i < objective->host.local_count; i++) {
        void *row = tgr_engine_row(course->engine, 0, i);
        if (i > 0 && (x || !objective->starts_apart)) {
            memcpy(row, tgr_engine_row(course->engine, 0, 0), objective->dimension * kernels->size);
        } else if (x) {
            kernels->narrow(row, x, objective->dimension);
        } else {
            kernels->fill(row, 0, objective->dimension);
            if (objective->operations->start)
                objective->operations->start(objective, i, row);
        }
    }
}

static tgr_status take_newton_step(tgr_course *course, tgr_error *error) {
    double change = 1;
    TGR_TRY(course->objective->operations->newton(course->objective, &course->newton,
                                                  course->common, &course->schedule.size, &change,
                                                  error));
    tgr_put_nodes_at(course, course->common);
    course->iteration++;
    course->termination.prove_below = tgr_first_proof(&course->rule);
    if (change >= TGR_MOVING_CURVATURE && course->schedule.size > 0)
        course->termination.marked_at = (double)course->iteration;
    return TGR_OK;
}

tgr_status tgr_iterate(tgr_course *course, int64_t last, tgr_error *error) {
    while (course->common && course->iteration < last)
        TGR_TRY(take_newton_step(course, error));
    if (!course->common)
        TGR_TRY(tgr_engine_run(course->engine, course->iteration, last, &course->schedule, error));
    course->iteration = last;
    return TGR_OK;
}

double tgr_stationarity(const tgr_course *course, const tgr_measurement *now) {
    return pow(now->gradient_norm, 2) + now->consensus / pow(course->schedule.size, 2);
}

static double scale_of(const tgr_course *course, const tgr_measurement *now) {
    return course->objective->operations->gap_scale(course->objective, now->objective,
                                                    course->termination.first_objective);
}

/* A gap that is relative to f is known no better than f is. */
static double relative(const tgr_course *course, const tgr_measurement *now, double gap) {
    double floor = course->objective->is_loss ? tgr_error_floor(course->rule.precision) : 0;
    return (gap + now->disagreement) / scale_of(course, now) + floor;
}

double tgr_error_of_mean(const tgr_course *course, const tgr_measurement *now) {
    return fmax(now->error - now->disagreement / scale_of(course, now),
                tgr_error_floor(course->rule.precision));
}

void tgr_estimate_error(tgr_course *course, tgr_measurement *now) {
    tgr_objective *objective = course->objective;
    if (!objective->operations->gap) {
        double squares = tgr_stationarity(course, now);
        now->error = squares == 0 ? 0 : squares / course->termination.first_squares;
    } else if (isfinite(now->objective) || !objective->is_loss) {
        now->error = relative(course, now,
                              objective->operations->gap(objective, now, course->schedule.size));
    }
}

tgr_status tgr_measure_fully(tgr_course *course, tgr_measurement *now, tgr_error *error) {
    TGR_TRY(course->common ? tgr_measure_at(&course->monitor, course->common, now, error)
                           : tgr_measure(&course->monitor, course->iteration, true, now, error));
    tgr_estimate_error(course, now);
    return TGR_OK;
}

tgr_status tgr_prove(tgr_course *course, const tgr_measurement *now, double tolerance,
                     bool thorough, tgr_proof *proof, tgr_error *error) {
    tgr_objective *objective = course->objective;
    double passes = (double)course->iteration / course->rule.check_cost;
    tgr_gap_claim claim = {.gap = fmax(tolerance - relative(course, now, 0), 0) *
                                  scale_of(course, now),
                           .passes = (int)fmin(LEAST_PASSES + PASS_SHARE * passes, MOST_PASSES),
                           .thorough = thorough};
    TGR_TRY(objective->operations->certify(objective, now, course->schedule.size, &claim,
                                           &proof->certificate, error));
    proof->proved = relative(course, now, proof->certificate.bound);
    proof->likely = relative(course, now, proof->certificate.estimate);
    return TGR_OK;
}

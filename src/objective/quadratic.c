/* The synthetic quadratic problem. */
#include "objective/quadratic.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"

enum { REPEATED_REALS = 512 };

static double *field_named(tgr_quadratic_spec *spec, const char *name, size_t length) {
    static const char *const names[] = {"dim", "sigma", "zeta", "distance", "mu", "L"};
    double *fields[] = {&spec->dim,      &spec->sigma, &spec->zeta,
                        &spec->distance, &spec->mu,    &spec->L};
    for (size_t k = 0; k < TGR_LENGTH(names); k++)
        if (strlen(names[k]) == length && strncasecmp(names[k], name, length) == 0)
            return fields[k];
    return NULL;
}

tgr_status tgr_quadratic_parse(const char *text, tgr_quadratic_spec *spec, tgr_error *error) {
    *spec = (tgr_quadratic_spec){.distance = 1, .mu = NAN, .L = NAN};
    const char *next = tgr_after_name(text, "quadratic");
    if (!next)
        return tgr_fail(error, TGR_INVALID, "--problem takes quadratic:dim=D,..., not '%s'", text);
    while (*next) {
        size_t length = strcspn(next, "=,");
        double *field = next[length] == '=' ? field_named(spec, next, length) : NULL;
        char *end = NULL;
        if (field)
            *field = tgr_strtod(next + length + 1, &end);
        if (!field || end == next + length + 1 || !strchr(",", *end) ||
            !(*field >= 0 && *field <= 1e100))
            return tgr_fail(error, TGR_INVALID,
                            "--problem: '%.*s' should set dim, sigma, zeta, distance, mu or L to a "
                            "number from 0 to 1e100",
                            (int)strcspn(next, ","), next);
        next = end + strspn(end, ", ");
    }
    spec->mu = isnan(spec->mu) ? fmin(1, spec->L) : spec->mu;
    spec->L = isnan(spec->L) ? fmax(1, spec->mu) : spec->L;
    if (spec->dim < 1 || spec->dim > 1e9 || spec->dim != floor(spec->dim))
        return tgr_fail(error, TGR_INVALID,
                        "--problem needs a whole dim from 1 to the limit of 1e9");
    if (spec->mu > spec->L || spec->L == 0)
        return tgr_fail(error, TGR_INVALID,
                        "--problem needs mu <= L, and L > 0, since they are the least and the "
                        "largest curvature");
    if (spec->dim == 1)
        spec->mu = spec->L; /* there is only one eigenvalue */
    return TGR_OK;
}

double tgr_quadratic_curvature(const tgr_quadratic_spec *spec, size_t j) {
    return spec->dim == 1 ? spec->L : spec->mu + (spec->L - spec->mu) * (double)j / (spec->dim - 1);
}

/* Noise is numbered by node and coordinate, so a run of consecutive nodes is one draw. */
static void add_noise(const tgr_quadratic *self, const tgr_gradient_call *call) {
    const tgr_host *host = &self->base.host;
    const tgr_tile *tile = &call->tile;
    const int32_t *node = host->local_node + tile->first;
    tgr_random stream =
        tgr_random_stream(host->seed, TGR_RANDOM_NOISE, 0, call->iteration, call->sample);
    for (int32_t i = 0, end = 1; i < tile->count; i = end++) {
        while (end < tile->count && node[end] == node[end - 1] + 1)
            end++;
        host->kernels->add_noise(tgr_real_at(host->kernels, call->gradient, i * tile->length),
                                 (end - i) * tile->length, self->spec.sigma / sqrt(self->spec.dim),
                                 &stream, node[i] * self->base.dimension + tile->begin);
    }
}

static bool gradient(tgr_objective *objective, const tgr_gradient_call *call) {
    const tgr_quadratic *self = (tgr_quadratic *)objective;
    const tgr_kernels *kernels = objective->host.kernels;
    const tgr_tile *tile = &call->tile;
    for (int32_t i = 0; i < tile->count; i += self->repeats) {
        size_t length = TGR_MIN(self->repeats, tile->count - i) * tile->length;
        size_t own_row = self->spec.zeta > 0 ? (tile->first + i) * objective->dimension : 0;
        const void *x = tgr_real_at(kernels, call->x, i * tile->length);
        const void *pull = tgr_real_at(kernels, self->pull, own_row + tile->begin);
        void *out = tgr_real_at(kernels, call->gradient, i * tile->length);
        if (self->spec.mu == self->spec.L) {
            tgr_axpby(kernels, out, self->spec.L, x, -1, pull, length);
        } else {
            kernels->multiply(out, tgr_real_at(kernels, self->curvature, tile->begin), x, length);
            tgr_axpby(kernels, out, 1, out, -1, pull, length);
        }
    }
    if (self->spec.sigma > 0 && !call->exact)
        add_noise(self, call);
    return true;
}

static void release(tgr_objective *objective) {
    tgr_quadratic *self = (tgr_quadratic *)objective;
    free(self->optimum);
    free(self->curvature);
    free(self->pull);
    free(self);
}

/* Standard normal numbers for rows `first` on: of the optimum (sample 0) or of the nodes (1). */
static void draw(const tgr_quadratic *self, uint32_t sample, int32_t first, int32_t count,
                 double *rows) {
    size_t d = self->base.dimension;
    tgr_random stream = tgr_random_stream(self->base.host.seed, TGR_RANDOM_PROBLEM, 0, 0, sample);
    memset(rows, 0, count * d * sizeof(double));
    /* The best kernels whatever `isa` is, so that the problem is the same for all of them. */
    tgr_best_kernels(TGR_F64)->add_noise(rows, count * d, 1, &stream, first * d);
}

static void place_optimum(tgr_quadratic *self) {
    const tgr_kernels *f64 = tgr_best_kernels(TGR_F64);
    size_t d = self->base.dimension;
    draw(self, 0, 0, 1, self->optimum);
    double norm = sqrt(f64->dot(self->optimum, self->optimum, d));
    tgr_scale(f64, self->optimum, self->spec.distance / norm, self->optimum, d);
}

/* pull_i = H x* − z_i, with z_i a normal draw, centred and scaled to (1/n) Σ ‖z_i‖² = ζ². */
static void spread_pulls(tgr_quadratic *self, const double *common, double *rows, double *mean) {
    const tgr_host *host = &self->base.host;
    size_t d = self->base.dimension;
    double squares = 0;
    for (int32_t first = 0; first < host->nodes; first += self->repeats) {
        int32_t count = TGR_MIN(self->repeats, host->nodes - first);
        draw(self, 1, first, count, rows);
        for (int32_t i = 0; i < count; i++)
            for (size_t j = 0; j < d; j++) { /* Welford's update */
                double step = rows[i * d + j] - mean[j];
                mean[j] += step / (first + i + 1);
                squares += step * (rows[i * d + j] - mean[j]);
            }
    }
    double scale = self->spec.zeta / sqrt(squares / host->nodes);
    for (int32_t i = 0; i < host->local_count; i++) {
        draw(self, 1, host->local_node[i], 1, rows);
        for (size_t j = 0; j < d; j++)
            rows[j] = common[j] - scale * (rows[j] - mean[j]);
        host->kernels->narrow(tgr_real_at(host->kernels, self->pull, i * d), rows, d);
    }
}

static bool generate(tgr_quadratic *self) {
    const tgr_kernels *kernels = self->base.host.kernels;
    size_t d = self->base.dimension;
    double *common = tgr_zeros((2 + self->repeats) * d, sizeof(double));
    if (!common)
        return false;
    double *mean = common + d, *rows = common + 2 * d;
    place_optimum(self);
    for (size_t j = 0; j < d; j++) {
        rows[j] = tgr_quadratic_curvature(&self->spec, j);
        common[j] = rows[j] * self->optimum[j];
    }
    for (int32_t i = 0; i < self->repeats; i++) {
        kernels->narrow(tgr_real_at(kernels, self->curvature, i * d), rows, d);
        kernels->narrow(tgr_real_at(kernels, self->pull, i * d), common, d);
    }
    if (self->spec.zeta > 0) {
        spread_pulls(self, common, rows, mean);
        self->base.node_rows = self->pull;
    }
    free(common);
    return true;
}

static tgr_status prepare(tgr_objective *objective, const tgr_preparation *request,
                          tgr_error *error) {
    const tgr_quadratic_spec *spec = &((tgr_quadratic *)objective)->spec;
    const tgr_kernels *kernels = objective->host.kernels;
    tgr_preconditioner *P = &objective->preconditioner;
    if (!tgr_objective_allocate(objective, 0))
        return tgr_no_memory(error);
    kernels->fill(objective->curvature, spec->L, objective->dimension);
    if (request->precondition <= TGR_PRECONDITION_NONE)
        return TGR_OK;
    P->form = TGR_DIAGONAL;
    if (!tgr_preconditioner_init(P, false, false))
        return tgr_no_memory(error);
    for (size_t j = 0; j < objective->dimension; j++) {
        double curvature = tgr_quadratic_curvature(spec, j);
        kernels->fill(tgr_real_at(kernels, P->matrix, j), curvature > 0 ? 1 / curvature : 0, 1);
    }
    return TGR_OK;
}

static void evaluate(const tgr_objective *objective, tgr_measurement *now) {
    const tgr_quadratic *self = (const tgr_quadratic *)objective;
    double squared_gradient = 0;
    now->objective = now->distance = 0;
    for (size_t j = 0; j < objective->dimension; j++) {
        double offset = now->x[j] - self->optimum[j];
        double derivative = tgr_quadratic_curvature(&self->spec, j) * offset;
        now->objective += derivative * offset / 2;
        now->distance += offset * offset;
        squared_gradient += derivative * derivative;
    }
    now->gradient_norm = sqrt(squared_gradient);
}

static tgr_status smoothness(tgr_objective *objective, const tgr_measurement *now,
                             tgr_smoothness *found, tgr_error *error) {
    (void)now;
    (void)error;
    const tgr_quadratic_spec *spec = &((tgr_quadratic *)objective)->spec;
    /* A flat direction adds nothing to the gap, so mu is the least curvature above 0. */
    double mu = spec->mu > 0 ? spec->mu : tgr_quadratic_curvature(spec, 1);
    *found = objective->preconditioner.form == TGR_IDENTITY
                 ? (tgr_smoothness){.L = spec->L, .mu = mu, .L_max = spec->L, .L_mean = spec->L}
                 : (tgr_smoothness){1, 1, 1, 1};
    return TGR_OK;
}

static double gap(tgr_objective *objective, const tgr_measurement *now, double step) {
    (void)objective;
    (void)step;
    return now->objective; /* f* = 0 */
}

/* σ² + ζ², which keeps the nodes from resting at x*. */
static double forcing(const tgr_quadratic_spec *spec) {
    return spec->sigma * spec->sigma + spec->zeta * spec->zeta;
}

/* A run that starts at x* has no first gap, so it takes the gap that the forcing could cause. */
static double gap_scale(const tgr_objective *objective, double value, double first_value) {
    (void)value;
    const tgr_quadratic_spec *spec = &((const tgr_quadratic *)objective)->spec;
    return first_value > 0 ? first_value : fmax(forcing(spec) / (2 * spec->L), DBL_MIN);
}

/* The noise floor and the bias of the paper's theorem, with unit constants. */
static double stable_excess(const tgr_objective *objective, double step, double mixing_penalty) {
    const tgr_quadratic_spec *spec = &((const tgr_quadratic *)objective)->spec;
    return forcing(spec) * step * (1 + step * spec->L * mixing_penalty);
}

static const tgr_objective_operations operations = {.gradient = gradient,
                                                    .free = release,
                                                    .prepare = prepare,
                                                    .evaluate = evaluate,
                                                    .smoothness = smoothness,
                                                    .gap = gap,
                                                    .gap_scale = gap_scale,
                                                    .stable_excess = stable_excess};

tgr_status tgr_quadratic_new(const tgr_host *host, const tgr_quadratic_spec *spec,
                             tgr_quadratic **quadratic, tgr_error *error) {
    tgr_quadratic *self = tgr_zeros(1, sizeof *self);
    if (!self)
        return tgr_no_memory(error);
    size_t d = (size_t)spec->dim, size = host->kernels->size;
    self->base = (tgr_objective){.operations = &operations,
                                 .host = *host,
                                 .dimension = d,
                                 .user_dimension = d,
                                 .convex = true,
                                 .noisy = spec->sigma > 0,
                                 .pointwise = true,
                                 .rows = host->nodes,
                                 .rows_drawn = host->nodes,
                                 .work = spec->dim * (spec->sigma > 0 ? 12 : 1),
                                 .exact_work = spec->dim};
    self->spec = *spec;
    self->spec.zeta = host->nodes > 1 ? spec->zeta : 0;
    self->repeats = (int32_t)TGR_MAX(1, REPEATED_REALS / d);
    self->optimum = tgr_zeros(d, sizeof(double));
    self->curvature = tgr_aligned(self->repeats, d * size);
    self->pull =
        tgr_aligned(TGR_MAX(self->repeats, self->spec.zeta > 0 ? host->local_count : 0), d * size);
    if (!self->optimum || !self->curvature || !self->pull || !generate(self)) {
        release(&self->base);
        return tgr_no_memory(error);
    }
    *quadratic = self;
    return TGR_OK;
}

/* Choosing the aliased terms, by Gauss–Jordan elimination on the flat directions. */
#include "convex/flat_directions.h"

#include <math.h>

/* An entry below this share of its vector's largest is rounding: that of a double, times the
 * condition number of up to 10⁹ that the features are left with. */
static const double LEAST_PART = 1e-6;

static double largest_part(const tgr_flat_directions *flat, const double *v) {
    double most = 0;
    for (size_t j = 0; j < flat->dimension; j++)
        most = fmax(most, fabs(v[j]) * flat->unit[j]);
    return most;
}

/* Makes vector k the one that parameter j is picked for. It takes the place of vector `next`. */
static void pivot(tgr_flat_directions *flat, size_t k, size_t next, size_t j) {
    size_t d = flat->dimension;
    double *chosen = flat->vectors + k * d, *own = flat->vectors + next * d, entry = chosen[j];
    for (size_t i = 0; i < d; i++) {
        double scaled = chosen[i] / entry;
        chosen[i] = own[i];
        own[i] = scaled;
    }
    for (double *other = flat->vectors; other < flat->vectors + flat->count * d; other += d) {
        double factor = other == own ? 0 : other[j];
        for (size_t i = 0; factor != 0 && i < d; i++)
            other[i] -= factor * own[i];
    }
    flat->aliased[next] = j;
}

void tgr_choose_aliased(tgr_flat_directions *flat, size_t features) {
    size_t d = flat->dimension, picked = 0;
    for (size_t turn = 0; turn < d && picked < flat->count; turn++) {
        size_t j = turn < features ? features - 1 - turn : turn, best = flat->count;
        double best_part = LEAST_PART;
        for (size_t k = picked; k < flat->count; k++) {
            const double *v = flat->vectors + k * d;
            double part = v[j] == 0 ? 0 : fabs(v[j]) * flat->unit[j] / largest_part(flat, v);
            if (part > best_part) {
                best_part = part;
                best = k;
            }
        }
        if (best < flat->count)
            pivot(flat, best, picked++, j);
    }
    flat->count = picked;
}

void tgr_remove_aliased(const tgr_flat_directions *flat, double *v) {
    for (size_t k = 0; k < flat->count; k++) {
        double factor = v[flat->aliased[k]];
        for (size_t j = 0; factor != 0 && j < flat->dimension; j++)
            v[j] -= factor * flat->vectors[k * flat->dimension + j];
    }
}

void tgr_mark_moved(const tgr_flat_directions *flat, double *v, bool *moved) {
    double least = LEAST_PART * largest_part(flat, v);
    tgr_remove_aliased(flat, v);
    for (size_t j = 0; j < flat->dimension; j++)
        moved[j] = moved[j] || fabs(v[j]) * flat->unit[j] > least;
}

/* The largest coefficients, and those that the default penalty shrinks. */
#include "solver/largest_terms.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "convex/linear.h"
#include "data/encoding.h"

/* A weight whose loss has the curvature h keeps h/(h + l2) of its size. Its units are to blame if
 * that is below the first share, and would be above the second with a variance of 1. */
static const double SEVERE = 0.5, MILD = 0.8;

enum { MOST_NAMED = 3 };

typedef struct {
    double size;
    size_t feature, output; /* among the features that the risk has kept */
} candidate;

/* The largest so far, in falling order. */
typedef struct {
    candidate at[TGR_MOST_RANKED_TERMS];
    size_t count, offered;
} leaders;

static void offer(leaders *best, candidate next) {
    best->offered++;
    if (best->count == TGR_MOST_RANKED_TERMS && next.size <= best->at[best->count - 1].size)
        return;
    best->count = TGR_MIN(best->count + 1, TGR_MOST_RANKED_TERMS);
    size_t place = best->count - 1;
    for (; place > 0 && best->at[place - 1].size < next.size; place--)
        best->at[place] = best->at[place - 1];
    best->at[place] = next;
}

static size_t user_feature(const tgr_risk *risk, size_t kept) {
    return risk->basis.kept ? risk->basis.kept[kept] : kept;
}

static double estimate_of(const tgr_risk *risk, const double *user, size_t kept, size_t output) {
    return user[user_feature(risk, kept) * risk->user_shape.width[1] + output];
}

/* An indicator, a word's count or a pixel varies little if it is rare, and has no units to blame.
 * The variance of zeros and ones is mean × (1 − mean). */
static bool is_measurement(const tgr_assignment *job, const tgr_spread *spread, size_t feature) {
    const tgr_encoding *encoding = job->encoding;
    if (fabs(spread->variance - spread->mean * (1 - spread->mean)) <= spread->variance / 100 ||
        spread->variance == 0 || encoding->pixels)
        return false;
    if (encoding->matrix)
        return spread->gapless;
    return tgr_field_of_feature(encoding, feature)->role == TGR_NUMERIC;
}

/* A weight's share of its size; 1 unless that is low because of the feature's units. */
static double share_kept(const tgr_assignment *job, const tgr_spread *spreads, size_t kept) {
    const tgr_risk *risk = job->risk;
    size_t outputs = risk->user_shape.width[1];
    double l2 = risk->spec.l2, h = 0;
    for (size_t k = 0; k < outputs; k++)
        h = fmax(h, tgr_linear_curvature(risk, kept * outputs + k) - l2);
    double share = h / (h + l2), in_own_units = h / (h + l2 * spreads[kept].variance);
    return share < SEVERE && in_own_units > MILD &&
                   is_measurement(job, &spreads[kept], user_feature(risk, kept))
               ? share
               : 1;
}

static bool note_shrinkage(const tgr_assignment *job, const tgr_spread *spreads) {
    leaders worst = {0};
    for (size_t j = 0; j < tgr_penalised_features(job->risk); j++) {
        double share = share_kept(job, spreads, j);
        if (share < 1)
            offer(&worst, (candidate){-share, j, 0});
    }
    if (worst.count == 0)
        return true;
    char list[1024] = "";
    for (size_t k = 0; k < TGR_MIN(worst.count, MOST_NAMED); k++) {
        json_t *name =
            tgr_encoding_term(job->encoding, user_feature(job->risk, worst.at[k].feature));
        if (!name)
            return false;
        tgr_append(list, sizeof list, ", ", "'%s' to about %.2g%%",
                   tgr_show_string(json_string_value(name)).text, -100 * worst.at[k].size);
        json_decref(name);
    }
    if (worst.offered > MOST_NAMED)
        tgr_append(list, sizeof list, ", and ", "%zu more", worst.offered - MOST_NAMED);
    tgr_note(job->notes,
             "The default penalty shrinks a coefficient severely if its feature's values are small "
             "numbers: %s. Use larger numbers for %s, or give --l2 0, --l2 cv or --inference.",
             list, worst.count == 1 ? "that feature" : "those features");
    return true;
}

bool tgr_rank_terms(const tgr_assignment *job, const double *user, tgr_largest_terms *terms) {
    const tgr_risk *risk = job->risk;
    const tgr_spread *spreads = tgr_linear_spreads(risk);
    size_t outputs = risk->user_shape.width[1];
    leaders best = {0};
    for (size_t j = 0; j < risk->table.columns; j++) {
        double deviation = spreads ? sqrt(spreads[j].variance) : 1;
        for (size_t k = 0; k < outputs; k++) {
            double size = fabs(estimate_of(risk, user, j, k)) * deviation;
            if (size > 0)
                offer(&best, (candidate){size, j, k});
        }
    }
    for (const candidate *next = best.at; next < best.at + best.count; next++) {
        json_t *name = tgr_encoding_term(job->encoding, user_feature(risk, next->feature));
        if (!name)
            return false;
        terms->names[terms->count] = name;
        terms->at[terms->count++] = (tgr_ranked_term){
            .term = json_string_value(name),
            .label = outputs > 1 ? tgr_encoding_class(job->encoding, next->output) : NULL,
            .estimate = estimate_of(risk, user, next->feature, next->output),
            .deviation = spreads ? sqrt(spreads[next->feature].variance) : NAN};
    }
    bool by_default = job->settings->l2.automatic && risk->spec.l2 > 0;
    return !(spreads && by_default) || note_shrinkage(job, spreads);
}

void tgr_largest_terms_release(tgr_largest_terms *terms) {
    for (size_t k = 0; k < terms->count; k++)
        json_decref(terms->names[k]);
}

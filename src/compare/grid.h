/* The grid of a comparison: its factors, their values, and which of those each run has. */
#ifndef TGR_COMPARE_GRID_H
#define TGR_COMPARE_GRID_H

#include "base/folder.h"
#include "compare/record.h"
#include "method/method.h"
#include "trackgrad/compare.h"

/* Settings are numbered with the last of these changing slowest, and runs by setting, then seed. */
typedef enum {
    TGR_VARY_STEP,
    TGR_VARY_METHOD,
    TGR_VARY_WEIGHTS,
    TGR_VARY_SPLIT,
    TGR_VARY_NETWORK,
    TGR_FACTOR_COUNT
} tgr_factor;

/* A factor, the option that it sets, and its name in the results. */
typedef struct {
    tgr_factor factor;
    const char *option, *key;
} tgr_factor_name;

/* In the order in which results show them. */
extern const tgr_factor_name tgr_factor_names[TGR_FACTOR_COUNT];

/* One value of a factor. */
typedef struct {
    char *value;        /* NULL leaves the option unset */
    char *label;        /* valid UTF-8, and unique within its factor */
    tgr_method *method; /* of a method, with its cost */
    tgr_method_cost cost;
    struct tgr_network **networks; /* of a network: one per seed, or NULL for the default */
    bool works;                    /* a setting that has it could be set up */
} tgr_choice;

struct tgr_comparison {
    tgr_problem problem;
    tgr_options *options;
    size_t seeds;
    tgr_choice *choices[TGR_FACTOR_COUNT];
    size_t counts[TGR_FACTOR_COUNT], capacities[TGR_FACTOR_COUNT];
    tgr_notes *notes;

    tgr_sample sample;        /* the largest run that was set up as a check */
    int64_t followers_budget; /* see tgr_follows_exact_runs */
    double *optima; /* the least value of each distinct objective; NaN where it is unknown */
    size_t optimum_count;
    tgr_record *records;
    size_t run_count;
    bool complete;      /* no run was cut short or left out */
    tgr_folder *folder; /* that of the option `out`, or NULL */
};

tgr_choice *tgr_choice_of(const tgr_comparison *comparison, size_t run, tgr_factor factor);
int64_t tgr_seed_of(const tgr_comparison *comparison, size_t run);
bool tgr_is_tuned(const tgr_comparison *comparison, size_t run);

const tgr_method_traits *tgr_traits_of(const tgr_comparison *comparison, size_t run);

#endif

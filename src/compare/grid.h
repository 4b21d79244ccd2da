/* The grid of a comparison: its factors, their values, and which of those each run has. */
#ifndef TGR_COMPARE_GRID_H
#define TGR_COMPARE_GRID_H

#include "base/folder.h"
#include "compare/record.h"
#include "method/method.h"
#include "trackgrad/compare.h"

/* A factor is an option whose values are compared. Every comparison has these standing factors, in
 * the order in which results show them. Any others follow.
 */
enum {
    TGR_VARY_METHOD,
    TGR_VARY_NETWORK,
    TGR_VARY_WEIGHTS,
    TGR_VARY_SPLIT,
    TGR_VARY_STEP,
    TGR_STANDING_FACTORS
};

/* One value of a factor. */
typedef struct {
    char *value; /* NULL leaves the option unset */
    char *label; /* valid UTF-8, and unique within its factor */
    bool named;  /* the label is the user's own */
    bool works;  /* a setting that has it could be set up */

    tgr_method *method; /* of a method, with its cost */
    tgr_method_cost cost;
    bool exact; /* with full gradients and a constant step, it reaches the optimum */

    struct tgr_network *network;   /* NULL for the default */
    struct tgr_network **networks; /* one per seed, if the seed draws it */
} tgr_choice;

/* An option, or one parameter of the methods, with the values to try. */
typedef struct {
    const tgr_option_info *option;
    char *parameter; /* its name, if the option is `param` */
    char *key;       /* in the results */
    tgr_choice *choices;
    size_t count, capacity;
    size_t stride; /* a cell of the grid has the choice  cell / stride % count */
} tgr_factor;

struct tgr_comparison {
    tgr_problem problem;
    tgr_options *options;
    tgr_factor *factors;
    size_t factor_count, factor_capacity;
    tgr_notes *notes;

    size_t seeds_each; /* that count up from each one that is given */
    int64_t *seed_list;
    size_t seeds, seed_capacity;

    /* The cell of each setting, in rising order. Cells that differ only in a factor that their
     * method ignores are one setting. Runs are numbered by setting, and then by seed. */
    size_t *cells;
    size_t setting_count, run_count;
    tgr_record *records;

    tgr_sample sample;        /* of the runs that were set up as a check */
    int64_t followers_budget; /* see tgr_follows_exact_runs */
    bool complete;            /* no run was cut short or left out */
    tgr_folder *folder;       /* that of the option `out`, or NULL */
};

/* The factor of an option other than `param`, or NULL. */
tgr_factor *tgr_factor_named(const tgr_comparison *comparison, const char *option);

tgr_choice *tgr_choice_of(const tgr_comparison *comparison, size_t run, size_t factor);
int64_t tgr_seed_of(const tgr_comparison *comparison, size_t run);
struct tgr_network *tgr_network_of(const tgr_comparison *comparison, size_t run);

/* The text of an option in a run, or its default. */
const char *tgr_value_of(const tgr_comparison *comparison, size_t run, const char *option);

/* Whether a method makes any use of an option, or of a factor. */
bool tgr_method_takes(const tgr_choice *method, const char *option);
bool tgr_method_uses(const tgr_choice *method, const tgr_factor *factor);

bool tgr_is_tuned(const tgr_comparison *comparison, size_t run);

/* Numbers the settings, once every factor has a value. Returns false if memory is short. */
bool tgr_list_settings(tgr_comparison *comparison);

/* The first run of the setting in that cell. */
size_t tgr_run_in_cell(const tgr_comparison *comparison, size_t cell);

#endif

/* Which values each run of a comparison has. */
#include "compare/grid.h"

#include <string.h>

#include "base/memory.h"

tgr_factor *tgr_factor_named(const tgr_comparison *comparison, const char *option) {
    for (size_t f = 0; f < comparison->factor_count; f++)
        if (strcmp(comparison->factors[f].option->name, option) == 0)
            return &comparison->factors[f];
    return NULL;
}

static tgr_choice *choice_in(const tgr_factor *factor, size_t cell) {
    return &factor->choices[cell / factor->stride % factor->count];
}

tgr_choice *tgr_choice_of(const tgr_comparison *comparison, size_t run, size_t factor) {
    return choice_in(&comparison->factors[factor], comparison->cells[run / comparison->seeds]);
}

int64_t tgr_seed_of(const tgr_comparison *comparison, size_t run) {
    return comparison->seed_list[run % comparison->seeds];
}

struct tgr_network *tgr_network_of(const tgr_comparison *comparison, size_t run) {
    const tgr_choice *choice = tgr_choice_of(comparison, run, TGR_VARY_NETWORK);
    return choice->networks ? choice->networks[run % comparison->seeds] : choice->network;
}

const char *tgr_value_of(const tgr_comparison *comparison, size_t run, const char *option) {
    const tgr_factor *factor = tgr_factor_named(comparison, option);
    return factor ? choice_in(factor, comparison->cells[run / comparison->seeds])->value
                  : tgr_options_get(comparison->options, option);
}

bool tgr_method_takes(const tgr_choice *method, const char *option) {
    static const char *const not_for_newton[] = {"step", "decay", "warmup", "batch"};
    const tgr_method_traits *traits = tgr_method_traits_of(method->method);
    for (size_t k = 0; traits->newton && k < TGR_LENGTH(not_for_newton); k++)
        if (strcmp(option, not_for_newton[k]) == 0)
            return false;
    return traits->compresses || strcmp(option, "compress") != 0;
}

bool tgr_method_uses(const tgr_choice *method, const tgr_factor *factor) {
    if (factor->parameter)
        return tgr_method_has_parameter(method->method, factor->parameter,
                                        strlen(factor->parameter));
    return tgr_method_takes(method, factor->option->name);
}

bool tgr_is_tuned(const tgr_comparison *comparison, size_t run) {
    const tgr_method *method = tgr_choice_of(comparison, run, TGR_VARY_METHOD)->method;
    return !tgr_method_traits_of(method)->newton &&
           strcmp(tgr_choice_of(comparison, run, TGR_VARY_STEP)->value, "tune") == 0;
}

static size_t give_stride(tgr_factor *factor, size_t cells) {
    factor->stride = cells;
    return cells * factor->count;
}

/* A method's own options change fastest and the problem's slowest, so that the rows of one problem
 * stand together. Returns the number of cells. */
static size_t set_strides(tgr_comparison *comparison) {
    static const size_t standing[] = {TGR_VARY_STEP, TGR_VARY_METHOD, TGR_VARY_WEIGHTS,
                                      TGR_VARY_SPLIT, TGR_VARY_NETWORK};
    tgr_factor *factors = comparison->factors;
    size_t cells = 1;
    for (size_t f = comparison->factor_count; f-- > TGR_STANDING_FACTORS;)
        if (factors[f].option->topic == TGR_TOPIC_METHOD)
            cells = give_stride(&factors[f], cells);
    for (size_t k = 0; k < TGR_LENGTH(standing); k++)
        cells = give_stride(&factors[standing[k]], cells);
    for (size_t f = comparison->factor_count; f-- > TGR_STANDING_FACTORS;)
        if (factors[f].option->topic != TGR_TOPIC_METHOD)
            cells = give_stride(&factors[f], cells);
    return cells;
}

/* Whether the cell has the first value of each factor that its method ignores. */
static bool is_setting(const tgr_comparison *comparison, size_t cell) {
    const tgr_choice *method = choice_in(&comparison->factors[TGR_VARY_METHOD], cell);
    for (size_t f = 0; f < comparison->factor_count; f++) {
        const tgr_factor *factor = &comparison->factors[f];
        if (choice_in(factor, cell) != factor->choices && !tgr_method_uses(method, factor))
            return false;
    }
    return true;
}

bool tgr_list_settings(tgr_comparison *comparison) {
    size_t cells = set_strides(comparison);
    comparison->cells = tgr_zeros(cells, sizeof *comparison->cells);
    for (size_t cell = 0; comparison->cells && cell < cells; cell++)
        if (is_setting(comparison, cell))
            comparison->cells[comparison->setting_count++] = cell;
    return comparison->cells != NULL;
}

static int by_cell(const void *left, const void *right) {
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

size_t tgr_run_in_cell(const tgr_comparison *comparison, size_t cell) {
    const size_t *found =
        bsearch(&cell, comparison->cells, comparison->setting_count, sizeof cell, by_cell);
    return (size_t)(found - comparison->cells) * comparison->seeds;
}

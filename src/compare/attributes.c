/* What describes a setting in the results. */
#include "compare/attributes.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static const struct {
    const char *key, *header, *option;
    const char *phrase; /* what a legend puts before it */
    const char *plain;  /* the usual value, which a legend leaves out */
} facts[TGR_FACT_COUNT] = {
    [TGR_FACT_WEIGHTS] = {"weights_used", "weights used", "", "weights ", "metropolis"},
    [TGR_FACT_BATCH] = {"batch", "batch", "batch", "batch ", ""},
    [TGR_FACT_PRECONDITION] = {"precondition", "preconditioner", "precondition", "preconditioner ",
                               "none"},
    [TGR_FACT_MOMENTUM] = {"momentum", "momentum", "", "momentum ", ""},
    [TGR_FACT_DECAY] = {"decay", "decay", "decay", "decay ", "none"},
    [TGR_FACT_COMPRESS] = {"compress", "compress", "compress", "", ""},
    [TGR_FACT_PARAMETERS] = {"parameters", "parameters", "", "", ""}};

static bool same(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

/* The run's value of a factor, or NULL if its method ignores that. */
static const tgr_choice *used_choice(const tgr_comparison *comparison, const tgr_factor *factor,
                                     size_t run) {
    return factor && tgr_method_uses(tgr_choice_of(comparison, run, TGR_VARY_METHOD), factor)
               ? tgr_choice_of(comparison, run, (size_t)(factor - comparison->factors))
               : NULL;
}

const char *tgr_attribute_text(const tgr_comparison *comparison, const tgr_attribute *attribute,
                               size_t run) {
    const tgr_record *record = &comparison->records[run];
    if (attribute->fact < TGR_FACT_COUNT && record->facts[attribute->fact])
        return record->facts[attribute->fact];
    const tgr_choice *choice = used_choice(comparison, attribute->factor, run);
    return choice ? choice->label : "";
}

size_t tgr_sample_run_of(const tgr_comparison *comparison, size_t setting) {
    size_t first = setting * comparison->seeds;
    for (size_t run = first; run < first + comparison->seeds; run++)
        if (comparison->records[run].rows > 0)
            return run;
    return first;
}

static bool fact_differs(const tgr_comparison *comparison, tgr_fact fact) {
    const char *first = NULL;
    bool differs = false, as_asked = fact == TGR_FACT_WEIGHTS; /* which has a column of its own */
    for (size_t s = 0; s < comparison->setting_count; s++) {
        size_t run = tgr_sample_run_of(comparison, s);
        const char *text = comparison->records[run].facts[fact];
        if (!text)
            continue;
        first = first ? first : text;
        differs |= !same(text, first);
        as_asked &= same(text, tgr_choice_of(comparison, run, TGR_VARY_WEIGHTS)->label);
    }
    return differs && !as_asked;
}

static bool has_fact(const tgr_factor *factor) {
    for (tgr_fact fact = 0; fact < TGR_FACT_COUNT; fact++)
        if (same(facts[fact].option, factor->option->name))
            return true;
    return false;
}

/* A parameter has a column in files, but tables show it among the others. */
static tgr_attribute of_factor(const tgr_comparison *comparison, size_t f) {
    const tgr_factor *factor = &comparison->factors[f];
    const char *header = f == TGR_VARY_STEP                         ? "step rule"
                         : same(factor->option->name, "iterations") ? "iteration limit"
                                                                    : factor->option->name;
    return (tgr_attribute){factor->key, header, factor, TGR_FACT_COUNT,
                           f == TGR_VARY_METHOD || (factor->count > 1 && !factor->parameter)};
}

tgr_attribute *tgr_list_attributes(const tgr_comparison *comparison, size_t *count) {
    tgr_attribute *list = tgr_zeros(comparison->factor_count + TGR_FACT_COUNT, sizeof *list);
    *count = 0;
    for (size_t f = 0; list && f < comparison->factor_count; f++)
        if (!has_fact(&comparison->factors[f]))
            list[(*count)++] = of_factor(comparison, f);
    for (tgr_fact fact = 0; list && fact < TGR_FACT_COUNT; fact++) {
        const tgr_factor *factor = tgr_factor_named(comparison, facts[fact].option);
        bool shown = (factor && factor->count > 1) || fact_differs(comparison, fact);
        list[(*count)++] =
            (tgr_attribute){facts[fact].key, facts[fact].header, factor, fact, shown};
    }
    return list;
}

const char *tgr_shared_text(const tgr_comparison *comparison, const tgr_attribute *attribute) {
    bool repeats = attribute->fact == TGR_FACT_WEIGHTS
                       ? !same(comparison->factors[TGR_VARY_WEIGHTS].choices->label, "auto") ||
                             comparison->factors[TGR_VARY_WEIGHTS].count > 1
                       : attribute->factor && attribute->factor->parameter;
    for (size_t s = 0; !attribute->shown && !repeats && s < comparison->setting_count; s++) {
        const char *text =
            tgr_attribute_text(comparison, attribute, tgr_sample_run_of(comparison, s));
        if (*text)
            return attribute->fact == TGR_FACT_DECAY && same(text, "none") ? NULL : text;
    }
    return NULL;
}

/* Phrases with commas between them. */
typedef struct {
    FILE *file;
    char *text;
    size_t size;
    int count;
} phrases;

static void add_phrase(phrases *list, const char *before, const char *joint, const char *text) {
    if (*text)
        fprintf(list->file, "%s%s%s%s", list->count++ ? ", " : "", before, joint, text);
}

/* Methods, networks, weights and splits go by their values alone, as do labels of the user's. */
static void add_choice(phrases *list, const tgr_comparison *comparison, const tgr_factor *factor,
                       size_t run) {
    const tgr_choice *choice = used_choice(comparison, factor, run);
    if (!choice)
        return;
    if (factor->parameter)
        add_phrase(list, factor->parameter, "=", choice->label);
    else if (factor < comparison->factors + TGR_VARY_STEP ||
             (choice->named && factor > comparison->factors + TGR_VARY_STEP))
        add_phrase(list, "", "", choice->label);
    else
        add_phrase(list, factor->option->name, " ", choice->label);
}

static char *finish(phrases *list, const tgr_comparison *comparison, size_t run) {
    if (list->count == 0)
        add_choice(list, comparison, &comparison->factors[TGR_VARY_METHOD], run);
    if (fclose(list->file) == 0)
        return list->text;
    free(list->text);
    return NULL;
}

char *tgr_label_of(const tgr_comparison *comparison, size_t setting) {
    size_t run = setting * comparison->seeds;
    phrases list = {0};
    if (!(list.file = open_memstream(&list.text, &list.size)))
        return NULL;
    for (size_t f = 0; f < comparison->factor_count; f++)
        if (comparison->factors[f].count > 1)
            add_choice(&list, comparison, &comparison->factors[f], run);
    return finish(&list, comparison, run);
}

/* The automatic step is not the published recursion, so it is named even if all runs have it. */
static void add_step(phrases *list, const tgr_comparison *comparison, size_t run, double step) {
    const tgr_factor *steps = &comparison->factors[TGR_VARY_STEP];
    const tgr_choice *choice = used_choice(comparison, steps, run);
    if (tgr_is_tuned(comparison, run) && !isnan(step)) {
        char number[32];
        tgr_format(number, sizeof number, "%.3g", step);
        add_phrase(list, steps->count > 1 ? "tuned step" : "step", " ", number);
    } else if (choice && (steps->count > 1 || same(choice->value, "auto"))) {
        add_choice(list, comparison, steps, run);
    }
}

/* A preconditioner also changes the published recursion, so it too is always named. */
static void add_fact(phrases *list, const tgr_comparison *comparison,
                     const tgr_attribute *attribute, size_t run) {
    const char *text = tgr_attribute_text(comparison, attribute, run);
    const tgr_factor *weights = &comparison->factors[TGR_VARY_WEIGHTS];
    bool said = attribute->fact == TGR_FACT_WEIGHTS && weights->count > 1 &&
                same(text, used_choice(comparison, weights, run)->label);
    if ((attribute->shown || attribute->fact == TGR_FACT_PRECONDITION) && !said &&
        !same(text, facts[attribute->fact].plain))
        add_phrase(list, facts[attribute->fact].phrase, "", text);
}

char *tgr_legend_of(const tgr_comparison *comparison, const tgr_attribute *attributes, size_t count,
                    size_t setting, double step) {
    size_t run = tgr_sample_run_of(comparison, setting);
    phrases list = {0};
    if (!(list.file = open_memstream(&list.text, &list.size)))
        return NULL;
    for (size_t a = 0; a < count; a++) {
        const tgr_attribute *attribute = &attributes[a];
        if (attribute->fact ==
            TGR_FACT_PARAMETERS) /* those that were given are factors, and the rest are defaults */
            continue;
        if (attribute->fact < TGR_FACT_COUNT)
            add_fact(&list, comparison, attribute, run);
        else if (a != TGR_VARY_STEP && (attribute->shown || attribute->factor->parameter))
            add_choice(&list, comparison, attribute->factor, run);
    }
    add_step(&list, comparison, run, step);
    return finish(&list, comparison, run);
}
